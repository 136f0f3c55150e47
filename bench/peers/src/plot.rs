//! Draws every contender's speed against length.

use anyhow::Result;
use plotters::prelude::*;

/// A contender's name, and its speed in GB/s at each length.
pub type Curve = (&'static str, Vec<(usize, f64)>);

/// Colours that readers with a colour deficiency can tell apart too.
const COLOURS: [RGBColor; 7] = [
    RGBColor(213, 94, 0),
    RGBColor(0, 114, 178),
    RGBColor(86, 180, 233),
    RGBColor(204, 121, 167),
    RGBColor(0, 158, 115),
    RGBColor(230, 159, 0),
    RGBColor(0, 0, 0),
];

/// A length as a table or an axis shows it.
pub fn length_label(length: usize) -> String {
    match length {
        ..0x4000 => length.to_string(),
        0x4000..0x10_0000 => format!("{}K", length >> 10),
        _ => format!("{}M", length >> 20),
    }
}

/// An SVG image of the curves, the first of them stressed.
pub fn plot(curves: &[Curve]) -> Result<String> {
    // Both axes hold powers of two.
    let point = |&(length, speed): &(usize, f64)| (length.ilog2() as i32, speed.log2());
    let speeds = curves.iter().flat_map(|curve| &curve.1).map(|entry| point(entry).1);
    let (low, high) = speeds.fold((0.0, 1.0), |(low, high), speed| (speed.min(low), speed.max(high)));
    let mut svg = String::new();
    {
        let page = SVGBackend::with_string(&mut svg, (880, 500)).into_drawing_area();
        page.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&page)
            .caption("First minimum and its position: every key read, geometric mean of the types", ("sans-serif", 20))
            .margin(16)
            .x_label_area_size(44)
            .y_label_area_size(56)
            .build_cartesian_2d(2..26, low.floor()..high.ceil() + 1.0)?;
        let length = |power: &i32| length_label(1 << power);
        let speed = |power: &f64| if power.fract() == 0.0 { power.exp2().to_string() } else { String::new() };
        let mut mesh = chart.configure_mesh();
        mesh.x_desc("length").y_desc("GB/s").x_label_formatter(&length).y_label_formatter(&speed);
        mesh.x_labels(13).max_light_lines(0).light_line_style(TRANSPARENT).label_style(("sans-serif", 15)).draw()?;
        for (index, ((name, points), colour)) in curves.iter().zip(COLOURS).enumerate() {
            let style = colour.stroke_width(if index == 0 { 4 } else { 2 });
            let line = chart.draw_series(LineSeries::new(points.iter().map(point), style))?;
            line.label(*name).legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style));
        }
        let mut legend = chart.configure_series_labels();
        legend
            .position(SeriesLabelPosition::UpperLeft)
            .background_style(WHITE)
            .label_font(("sans-serif", 15))
            .draw()?;
        page.present()?;
    }
    Ok(svg)
}
