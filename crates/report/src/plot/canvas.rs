//! Text, lines and markers at pixel positions, on either of plotters' back ends.

use plotters::chart::MeshStyle;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::labels::Pixel;
use crate::text::printable;

pub type Drawn<B, T = ()> = Result<T, DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;

/// Layout is measured in the first of these, which is built in. The others are no wider.
pub const FONT: &str = "DejaVu Sans, Helvetica, Arial, sans-serif";
pub const INK: RGBColor = RGBColor(34, 34, 34);
pub const GREY: RGBColor = RGBColor(105, 105, 105);

/// Okabe and Ito's colours, which people with any common colour blindness can tell apart,
/// and then three of Paul Tol's.
pub const COLOURS: [RGBColor; 10] = [
    RGBColor(68, 68, 68),
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(136, 34, 85),
    RGBColor(153, 153, 51),
    RGBColor(51, 34, 136),
];

/// Outlines in tenths of a radius, so that series also differ in print. The first is a circle.
const SHAPES: [&[Pixel]; 6] = [
    &[],
    &[(-9, -9), (9, -9), (9, 9), (-9, 9)],
    &[(0, -12), (11, 8), (-11, 8)],
    &[(0, -12), (11, 0), (0, 12), (-11, 0)],
    &[(0, 12), (11, -8), (-11, -8)],
    &[(0, -11), (11, -3), (7, 10), (-7, 10), (-11, -3)],
];

/// Indices into the colours and the shapes, which both repeat.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Series {
    pub colour: usize,
    pub shape: usize,
}

/// The grid, axes and lettering of every chart.
pub fn styled<'m, 'a, 'b, X: Ranged, Y: Ranged, B: DrawingBackend>(
    mesh: &'m mut MeshStyle<'a, 'b, X, Y, B>,
) -> &'m mut MeshStyle<'a, 'b, X, Y, B> {
    mesh.max_light_lines(0)
        .light_line_style(TRANSPARENT)
        .bold_line_style(RGBColor(234, 234, 234).stroke_width(2))
        .axis_style(GREY.stroke_width(2))
        .set_all_tick_mark_size(10)
        .label_style((FONT, 29).into_font().color(&GREY))
        .axis_desc_style((FONT, 33).into_font().color(&INK))
}

pub struct Canvas<B: DrawingBackend>(pub DrawingArea<B, Shift>);

impl<B: DrawingBackend> Canvas<B> {
    pub fn width(&self) -> i32 {
        self.0.dim_in_pixel().0 as i32
    }

    pub fn width_of(&self, text: &str, size: i32) -> Drawn<B, i32> {
        Ok(self.0.estimate_text_size(&printable(text), &(FONT, size).into())?.0 as i32)
    }

    /// Writes from the middle of the text's left edge.
    pub fn text(&self, text: &str, at: Pixel, size: i32, colour: RGBColor) -> Drawn<B> {
        let style = (FONT, size).into_font().color(&colour);
        self.0.draw_text(&printable(text), &style.pos(Pos::new(HPos::Left, VPos::Center)), at)
    }

    /// As much of `text` as fits in `width`.
    pub fn clipped(&self, text: &str, size: i32, width: i32) -> Drawn<B, String> {
        let mut kept: String = text.chars().take(300).collect();
        while self.width_of(&kept, size)? > width {
            kept.pop();
        }
        if kept.len() < text.len() {
            kept.pop();
            kept.push('…');
        }
        Ok(kept)
    }

    /// Lines that each fit in `width`.
    pub fn wrapped(&self, text: &str, size: i32, width: i32) -> Drawn<B, Vec<String>> {
        let mut lines: Vec<String> = Vec::new();
        for word in text.split(' ') {
            match lines.last_mut() {
                Some(last) if self.width_of(&format!("{last} {word}"), size)? <= width => {
                    *last += &format!(" {word}");
                }
                _ => lines.push(self.clipped(word, size, width)?),
            }
        }
        Ok(lines)
    }

    pub fn line(&self, corners: Vec<Pixel>, colour: RGBColor, width: u32) -> Drawn<B> {
        self.0.draw(&PathElement::new(corners, colour.stroke_width(width)))
    }

    /// Stands for a marker that another one hides.
    pub fn ring(&self, at: Pixel, series: Series) -> Drawn<B> {
        self.0.draw(&Circle::new(at, 19, COLOURS[series.colour % COLOURS.len()].stroke_width(3)))
    }

    /// A solid marker for a point on the front, and a smaller, paler one for any other.
    pub fn marker(&self, (x, y): Pixel, series: Series, on_front: bool) -> Drawn<B> {
        let colour = COLOURS[series.colour % COLOURS.len()];
        let (radius, style) = if on_front { (14, colour.to_rgba()) } else { (9, colour.mix(0.35)) };
        let corner = |&(dx, dy): &Pixel| (x + dx * radius / 10, y + dy * radius / 10);
        match SHAPES[series.shape % SHAPES.len()] {
            [] => self.0.draw(&Circle::new((x, y), radius, style.filled())),
            shape => self.0.draw(&Polygon::new(Vec::from_iter(shape.iter().map(corner)), style)),
        }
    }
}
