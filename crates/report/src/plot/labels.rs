//! Finds a place for each label where it covers no other label, line or marked point.

use std::cmp::Reverse;

pub type Pixel = (i32, i32);

/// Half the side of the square that a marker keeps clear.
pub const CLEARANCE: i32 = 17;

/// How far from its point a label may be. Past the first distance it gets a leader line.
const DISTANCES: [i32; 9] = [22, 44, 70, 100, 135, 175, 220, 280, 350];

/// A label further from its point than this is hard to follow.
const NEAR: i32 = 135;
/// What hiding or crossing one thing costs, as pixels of distance.
const CLUTTER: i32 = 150;
const LABEL_GAP: i32 = 10;
const MOST_ATTEMPTS: usize = 4;

/// Directions in thousandths, the most natural first.
const DIRECTIONS: [Pixel; 16] = [
    (1000, 0),
    (-1000, 0),
    (850, -850),
    (850, 850),
    (-850, -850),
    (-850, 850),
    (0, -1000),
    (0, 1000),
    (920, -380),
    (920, 380),
    (-920, -380),
    (-920, 380),
    (380, -920),
    (380, 920),
    (-380, -920),
    (-380, 920),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Area {
    pub left: i32,
    pub top: i32,
    pub right: i32,
    pub bottom: i32,
}

impl Area {
    fn around((x, y): Pixel) -> Area {
        Area { left: x, top: y, right: x, bottom: y }.grown(CLEARANCE)
    }

    fn grown(self, by: i32) -> Area {
        let Area { left, top, right, bottom } = self;
        Area { left: left - by, top: top - by, right: right + by, bottom: bottom + by }
    }

    pub fn overlaps(self, other: Area) -> bool {
        let across = self.left < other.right && other.left < self.right;
        across && self.top < other.bottom && other.top < self.bottom
    }

    fn holds(self, (x, y): Pixel) -> bool {
        (self.left..=self.right).contains(&x) && (self.top..=self.bottom).contains(&y)
    }

    fn is_crossed_by(self, [from, to]: [Pixel; 2]) -> bool {
        let (left, right, top, bottom) =
            (from.0.min(to.0), from.0.max(to.0), from.1.min(to.1), from.1.max(to.1));
        if !self.grown(1).overlaps(Area { left, top, right, bottom }) {
            return false;
        }
        let steps = ((to.0 - from.0).abs().max((to.1 - from.1).abs()) / 6).max(1);
        let along = |from: i32, to: i32, step: i32| from + (to - from) * step / steps;
        (0..=steps).any(|step| self.holds((along(from.0, to.0, step), along(from.1, to.1, step))))
    }
}

pub struct Place {
    pub area: Area,
    pub leader: Option<[Pixel; 2]>,
    /// The label is near its point, hides nothing, and cannot be taken for another point's.
    pub is_clear: bool,
}

/// A point, and the width and height of its label.
#[derive(Clone, Copy)]
pub struct Label {
    pub point: Pixel,
    pub size: Pixel,
}

pub struct Placer {
    pub frame: Area,
    /// Points that no label may cover.
    pub marked: Vec<Pixel>,
    /// Points that labels avoid if they can.
    pub faint: Vec<Pixel>,
    /// The corners of a line that no label may touch.
    pub path: Vec<Pixel>,
}

impl Placer {
    /// A place for each label that has any. Those that fare badly go first in the next attempt.
    pub fn place(&self, labels: &[Label]) -> Vec<Option<Place>> {
        let flaw = |place: &Option<Place>| place.as_ref().map_or(10, |it| u32::from(!it.is_clear));
        let flaws = |places: &Vec<Option<Place>>| places.iter().map(flaw).sum::<u32>();
        let mut order: Vec<usize> = (0..labels.len()).collect();
        let mut attempts = Vec::new();
        while attempts.len() < MOST_ATTEMPTS && attempts.last().is_none_or(|it| flaws(it) > 0) {
            let mut places: Vec<Option<Place>> = labels.iter().map(|_| None).collect();
            for &index in &order {
                places[index] = self.best(labels[index], &places);
            }
            order.sort_by_key(|&index| Reverse(flaw(&places[index])));
            attempts.push(places);
        }
        attempts.into_iter().min_by_key(flaws).unwrap_or_default()
    }

    fn best(&self, Label { point, size }: Label, placed: &[Option<Place>]) -> Option<Place> {
        let mut best: Option<(i32, Place)> = None;
        for (distance, way) in DISTANCES.into_iter().flat_map(|it| DIRECTIONS.map(|way| (it, way)))
        {
            let to_beat = best.as_ref().map_or(i32::MAX, |(cost, _)| *cost);
            if distance >= to_beat {
                break;
            }
            let mut place = candidate(point, size, way, distance);
            if self.is_free(&place, placed) {
                let cost = distance + CLUTTER * self.clutter(&place, point, placed) as i32;
                place.is_clear = cost <= NEAR;
                best = if cost < to_beat { Some((cost, place)) } else { best };
            }
        }
        best.map(|(_, place)| place)
    }

    fn is_free(&self, Place { area, leader, .. }: &Place, placed: &[Option<Place>]) -> bool {
        let clashes = |other: &Place| {
            other.area.grown(LABEL_GAP).overlaps(*area)
                || other.leader.is_some_and(|line| area.grown(4).is_crossed_by(line))
                || leader.is_some_and(|line| other.area.grown(4).is_crossed_by(line))
        };
        self.frame.holds((area.left, area.top))
            && self.frame.holds((area.right, area.bottom))
            && !self.marked.iter().any(|&point| Area::around(point).overlaps(*area))
            && !placed.iter().flatten().any(clashes)
            && !self.path.windows(2).any(|it| area.grown(4).is_crossed_by([it[0], it[1]]))
    }

    /// How many things a place hides, or could be taken to name, and how many leaders it crosses.
    fn clutter(&self, place: &Place, own: Pixel, placed: &[Option<Place>]) -> usize {
        let is_mistakable = |other: Pixel, radius: i32| match place.leader {
            _ if (other.0 - own.0).abs() + (other.1 - own.1).abs() < CLEARANCE / 2 => false,
            Some(line) => Area::around(other).grown(radius - CLEARANCE).is_crossed_by(line),
            None => place.area.grown(radius + 12).holds(other),
        };
        let is_hidden = |other: Pixel| place.area.grown(10).holds(other);
        let faint = self.faint.iter().filter(|&&it| is_hidden(it) || is_mistakable(it, 9));
        let marked = self.marked.iter().filter(|&&it| is_mistakable(it, CLEARANCE));
        let leaders = placed.iter().flatten().filter_map(|other| other.leader.zip(place.leader));
        faint.take(2).count() + marked.count() + leaders.filter(|&(a, b)| cross(a, b)).count()
    }
}

fn cross(a: [Pixel; 2], b: [Pixel; 2]) -> bool {
    let parts = |[from, to]: [Pixel; 2], ends: [Pixel; 2]| {
        let side = |(x, y): Pixel| (to.0 - from.0) * (y - from.1) > (to.1 - from.1) * (x - from.0);
        side(ends[0]) != side(ends[1])
    };
    parts(a, b) && parts(b, a)
}

fn candidate((x, y): Pixel, (width, height): Pixel, way: Pixel, distance: i32) -> Place {
    let towards = |distance: i32| (x + way.0 * distance / 1000, y + way.1 * distance / 1000);
    let anchor = towards(distance);
    let left = anchor.0 - width * (1 - way.0.signum()) / 2;
    let top =
        anchor.1 - if way.1.abs() < 500 { height / 2 } else { height * (1 - way.1.signum()) / 2 };
    Place {
        area: Area { left, top, right: left + width, bottom: top + height },
        leader: (distance > DISTANCES[0]).then(|| [towards(CLEARANCE), towards(distance - 5)]),
        is_clear: false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_of_a_tight_cluster_cover_neither_each_other_nor_its_points_nor_the_front() {
        let marked: Vec<Pixel> = (0..10).map(|index| (500 + index * 7, 400 + index * 3)).collect();
        let labels: Vec<_> = marked.iter().map(|&point| Label { point, size: (200, 30) }).collect();
        let frame = Area { left: 0, top: 0, right: 1000, bottom: 800 };
        let placer = Placer { frame, marked, faint: Vec::new(), path: vec![(0, 410), (1000, 410)] };
        let areas: Vec<Area> =
            placer.place(&labels).into_iter().map(|it| it.unwrap().area).collect();
        for (index, area) in areas.iter().enumerate() {
            assert!(areas[..index].iter().all(|other| !other.overlaps(*area)));
            assert!(placer.marked.iter().all(|&point| !area.holds(point)));
            assert!(!(area.top..=area.bottom).contains(&410));
        }
        assert!(placer.place(&[Label { size: (1001, 30), ..labels[0] }])[0].is_none());
    }
}
