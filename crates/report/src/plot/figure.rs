//! A figure is laid out once, in the pixels of the PNG; the SVG is the same drawing, shown smaller.

use std::io::{self, Write};

use plotters::prelude::*;

use super::canvas::{Canvas, Drawn, FONT};

const SVG_SHRINK: f64 = 2.4;

pub trait Figure: Sized {
    fn size(&self) -> (u32, u32);
    fn draw<B: DrawingBackend>(&self, canvas: &Canvas<B>) -> Drawn<B>;

    fn write_svg(&self, out: &mut dyn Write) -> io::Result<()> {
        let (width, height) = self.size();
        let mut svg = String::new();
        render(self, SVGBackend::with_string(&mut svg, (width, height)))?;
        let shrunk = |pixels: u32| (f64::from(pixels) / SVG_SHRINK).round();
        let drawn = format!(r#"width="{width}" height="{height}""#);
        let shown = format!(r#"width="{}" height="{}""#, shrunk(width), shrunk(height));
        out.write_all(svg.replacen(&drawn, &shown, 1).as_bytes())
    }

    fn write_png(&self, out: &mut dyn Write) -> io::Result<()> {
        let (width, height) = self.size();
        let mut pixels = vec![0; (width * height * 3) as usize];
        render(self, BitMapBackend::with_buffer(&mut pixels, (width, height)))?;
        let mut encoder = png::Encoder::new(out, width, height);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&pixels)?;
        Ok(writer.finish()?)
    }
}

pub fn render<B: DrawingBackend>(figure: &impl Figure, backend: B) -> io::Result<()> {
    plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular())
        .map_err(|_| io::Error::other("the built-in font is damaged"))?;
    let canvas = Canvas(backend.into_drawing_area());
    let draw = || {
        canvas.0.fill(&WHITE)?;
        figure.draw(&canvas)?;
        canvas.0.present()
    };
    draw().map_err(|error| io::Error::other(error.to_string()))
}
