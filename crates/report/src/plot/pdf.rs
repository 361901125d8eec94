//! A back end for plotters that draws the pages of a PDF file, with the font embedded.
//!
//! Pale colours are mixed with white, since some publishers refuse transparency.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::io;

use pdf_writer::types::{CidFontType, FontFlags, SystemInfo, UnicodeCmap};
use pdf_writer::{Content, Finish, Name, Pdf, Rect, Ref, Str};
use plotters_backend::text_anchor::{HPos, VPos};
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind,
    FontTransform,
};
use subsetter::GlyphRemapper;
use ttf_parser::{Face, GlyphId};

const FONT: Name = Name(b"F");
/// The six capitals mark a subset.
const FONT_NAME: Name = Name(b"CSWEEP+DejaVuSans");
const GLYPHS_AS_THEY_ARE: SystemInfo =
    SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };
/// How far a Bézier curve's handles reach to make a quarter circle, in radii.
const HANDLE: f32 = 0.5523;
/// Of the font, in ems.
const X_HEIGHT: f32 = 0.547;
const CAP_HEIGHT: f32 = 0.729;

type Drawn = Result<(), DrawingErrorKind<Infallible>>;

pub struct Document {
    face: Face<'static>,
    subset: GlyphRemapper,
    /// By the glyph's number in the subset.
    characters: BTreeMap<u16, char>,
    pages: Vec<(Content, [f32; 2])>,
}

/// The last page of a document, in pixels from its top left corner.
pub struct Page<'a> {
    document: &'a mut Document,
    size: (u32, u32),
}

impl Document {
    pub fn new() -> io::Result<Document> {
        let face = Face::parse(dejavu::sans::regular(), 0).map_err(io::Error::other)?;
        let (characters, pages) = Default::default();
        Ok(Document { face, subset: GlyphRemapper::new(), characters, pages })
    }

    /// Adds a page of `size` pixels, which is `points` wide.
    pub fn page(&mut self, size: (u32, u32), points: f32) -> Page<'_> {
        let scale = points / size.0 as f32;
        let (mut content, height) = (Content::new(), size.1 as f32 * scale);
        content.transform([scale, 0.0, 0.0, -scale, 0.0, height]);
        self.pages.push((content, [points, height]));
        Page { document: self, size }
    }

    fn ems(&self, units: impl Into<f32>) -> f32 {
        units.into() / f32::from(self.face.units_per_em())
    }

    fn advance(&self, glyph: u16) -> f32 {
        self.ems(self.face.glyph_hor_advance(GlyphId(glyph)).unwrap_or(0))
    }

    pub fn finish(self) -> io::Result<Vec<u8>> {
        let (mut pdf, mut next) = (Pdf::new(), Ref::new(1));
        let [catalogue, tree] = [(); 2].map(|()| next.bump());
        let font = self.embed_font(&mut pdf, &mut next)?;
        let mut pages = Vec::new();
        for (content, [width, height]) in self.pages {
            let [page, stream] = [(); 2].map(|()| next.bump());
            pdf.stream(stream, &content.finish());
            let mut entry = pdf.page(page);
            entry.parent(tree).media_box(Rect::new(0.0, 0.0, width, height)).contents(stream);
            entry.resources().fonts().pair(FONT, font);
            pages.push(page);
        }
        pdf.pages(tree).count(pages.len() as i32).kids(pages);
        pdf.catalog(catalogue).pages(tree);
        // The most that pdfTeX takes without a warning.
        pdf.set_version(1, 5);
        Ok(pdf.finish())
    }

    fn embed_font(&self, pdf: &mut Pdf, next: &mut Ref) -> io::Result<Ref> {
        let [font, glyphs, descriptor, file, meanings] = [(); 5].map(|()| next.bump());
        pdf.type0_font(font)
            .base_font(FONT_NAME)
            .encoding_predefined(Name(b"Identity-H"))
            .descendant_font(glyphs)
            .to_unicode(meanings);
        let mut entry = pdf.cid_font(glyphs);
        entry
            .subtype(CidFontType::Type2)
            .base_font(FONT_NAME)
            .system_info(GLYPHS_AS_THEY_ARE)
            .font_descriptor(descriptor)
            .cid_to_gid_map_predefined(Name(b"Identity"));
        let widths = self.subset.remapped_gids().map(|it| 1000.0 * self.advance(it));
        entry.widths().consecutive(0, widths);
        entry.finish();

        let (face, thousandths) = (&self.face, |units: i16| 1000.0 * self.ems(units));
        let bounds = face.global_bounding_box();
        let [left, bottom, right, top] =
            [bounds.x_min, bounds.y_min, bounds.x_max, bounds.y_max].map(thousandths);
        pdf.font_descriptor(descriptor)
            .name(FONT_NAME)
            .flags(FontFlags::SYMBOLIC)
            .bbox(Rect::new(left, bottom, right, top))
            .italic_angle(0.0)
            .ascent(thousandths(face.ascender()))
            .descent(thousandths(face.descender()))
            .cap_height(1000.0 * CAP_HEIGHT)
            .stem_v(90.0)
            .font_file2(file);
        let subset = subsetter::subset(dejavu::sans::regular(), 0, &self.subset);
        let subset = subset.map_err(io::Error::other)?;
        pdf.stream(file, &subset).pair(Name(b"Length1"), subset.len() as i32);

        let mut map = UnicodeCmap::new(Name(b"Custom"), GLYPHS_AS_THEY_ARE);
        self.characters.iter().for_each(|(&glyph, &character)| map.pair(glyph, character));
        pdf.cmap(meanings, &map.finish());
        Ok(font)
    }
}

impl Page<'_> {
    /// The page's content, set to draw in a colour.
    fn pen(&mut self, BackendColor { alpha, rgb }: BackendColor) -> &mut Content {
        let mixed = |part: u8| (1.0 - alpha + alpha * f64::from(part) / 255.0) as f32;
        let [red, green, blue] = [rgb.0, rgb.1, rgb.2].map(mixed);
        let content = &mut self.document.pages.last_mut().expect("it is one of them").0;
        content.set_fill_rgb(red, green, blue).set_stroke_rgb(red, green, blue)
    }

    fn paint(
        &mut self,
        style: &impl BackendStyle,
        fill: bool,
        path: impl FnOnce(&mut Content),
    ) -> Drawn {
        if style.color().alpha > 0.0 {
            let content = self.pen(style.color()).set_line_width(style.stroke_width() as f32);
            path(content);
            if fill {
                content.fill_nonzero()
            } else {
                content.stroke()
            };
        }
        Ok(())
    }

    fn through(
        &mut self,
        corners: impl IntoIterator<Item = BackendCoord>,
        style: &impl BackendStyle,
        fill: bool,
    ) -> Drawn {
        let corners = Vec::from_iter(corners.into_iter().map(|(x, y)| (x as f32, y as f32)));
        let Some((first, rest)) = corners.split_first() else { return Ok(()) };
        self.paint(style, fill, |content| {
            rest.iter().fold(content.move_to(first.0, first.1), |it, &(x, y)| it.line_to(x, y));
        })
    }
}

impl DrawingBackend for Page<'_> {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        self.size
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        Ok(())
    }

    fn draw_pixel(&mut self, (x, y): BackendCoord, colour: BackendColor) -> Drawn {
        self.draw_rect((x, y), (x + 1, y + 1), &colour, true)
    }

    fn draw_line<S: BackendStyle>(
        &mut self,
        from: BackendCoord,
        to: BackendCoord,
        style: &S,
    ) -> Drawn {
        self.through([from, to], style, false)
    }

    fn draw_rect<S: BackendStyle>(
        &mut self,
        from: BackendCoord,
        to: BackendCoord,
        style: &S,
        fill: bool,
    ) -> Drawn {
        self.through([from, (to.0, from.1), to, (from.0, to.1), from], style, fill)
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        path: I,
        style: &S,
    ) -> Drawn {
        self.through(path, style, false)
    }

    fn fill_polygon<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        corners: I,
        style: &S,
    ) -> Drawn {
        self.through(corners, style, true)
    }

    fn draw_circle<S: BackendStyle>(
        &mut self,
        (x, y): BackendCoord,
        radius: u32,
        style: &S,
        fill: bool,
    ) -> Drawn {
        let (x, y, radius) = (x as f32, y as f32, radius as f32);
        self.paint(style, fill, |content| {
            content.move_to(x + radius, y);
            // Each quarter goes from the direction (a, b) to (-b, a).
            for (a, b) in [(radius, 0.0), (0.0, radius), (-radius, 0.0), (0.0, -radius)] {
                let (near_x, near_y) = (x + a - HANDLE * b, y + b + HANDLE * a);
                content.cubic_to(
                    near_x,
                    near_y,
                    x - b + HANDLE * a,
                    y + a + HANDLE * b,
                    x - b,
                    y + a,
                );
            }
        })
    }

    fn draw_text<S: BackendTextStyle>(
        &mut self,
        text: &str,
        style: &S,
        (x, y): BackendCoord,
    ) -> Drawn {
        let document = &mut *self.document;
        // Plotters' size is that from the highest ascender to the lowest descender.
        let em = style.size() as f32 / document.ems(document.face.height());
        let (mut glyphs, mut width) = (Vec::new(), 0.0);
        for character in text.chars() {
            let glyph = document.face.glyph_index(character).unwrap_or_default().0;
            let number = document.subset.remap(glyph);
            document.characters.insert(number, character);
            glyphs.extend(number.to_be_bytes());
            width += em * document.advance(glyph);
        }
        let along = match style.anchor().h_pos {
            HPos::Left => 0.0,
            HPos::Center => -width / 2.0,
            HPos::Right => -width,
        };
        let down = em
            * match style.anchor().v_pos {
                VPos::Top => CAP_HEIGHT,
                VPos::Center => X_HEIGHT / 2.0,
                VPos::Bottom => -X_HEIGHT / 2.0,
            };
        let (cos, sin) = match style.transform() {
            FontTransform::None => (1.0, 0.0),
            FontTransform::Rotate90 => (0.0, 1.0),
            FontTransform::Rotate180 => (-1.0, 0.0),
            FontTransform::Rotate270 => (0.0, -1.0),
        };
        let (x, y) = (x as f32 + along * cos - down * sin, y as f32 + along * sin + down * cos);
        let content = self.pen(style.color()).begin_text().set_font(FONT, em);
        content.set_text_matrix([cos, sin, sin, -cos, x, y]).show(Str(&glyphs)).end_text();
        Ok(())
    }
}
