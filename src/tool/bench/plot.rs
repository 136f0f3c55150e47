//! Draws speed-up against length.

use super::table::{Data, Row, Table};
use plotters::coord::Shift;
use plotters::prelude::*;
use std::error::Error;

const PANEL: (u32, u32) = (480, 320);
const COLOURS: [RGBColor; 3] = [RGBColor(0, 114, 178), RGBColor(230, 159, 0), RGBColor(0, 158, 115)];

/// Titles are cut to this many characters.
const TITLE: usize = 56;

fn panel(area: &DrawingArea<SVGBackend, Shift>, title: &str, table: &Table) -> Result<(), Box<dyn Error>> {
    // Both axes hold powers of two.
    let point = |row: &Row, speedup: f64| ((row.length.unwrap_or(1) as f64).log2(), speedup.log2());
    let points = table.rows.iter().map(|row| point(row, row.figures.speedup));
    let (right, low, high) =
        points.fold((4.0, -1.0, 1.0), |(right, low, high), (x, y)| (x.max(right), y.min(low), y.max(high)));
    let mut chart = ChartBuilder::on(area)
        .caption(title.chars().take(TITLE).collect::<String>(), ("sans-serif", 18))
        .margin(12)
        .x_label_area_size(40)
        .y_label_area_size(52)
        .build_cartesian_2d(0.0..right + 0.5, low.floor()..high.ceil() + 1.0)?;
    let figure = table.modelled_for.as_ref().map_or("speed-up".into(), |cpu| format!("speed-up, modelled for {cpu}"));
    let count = |power: &f64| match power.exp2().round() as u64 {
        _ if power.fract() != 0.0 => String::new(),
        count @ ..1024 => count.to_string(),
        count @ ..0x10_0000 => format!("{}K", count >> 10),
        count => format!("{}M", count >> 20),
    };
    let ratio = |power: &f64| if power.fract() == 0.0 { format!("{}x", power.exp2()) } else { String::new() };
    let mut mesh = chart.configure_mesh();
    mesh.x_desc("length").y_desc(figure).x_label_formatter(&count).y_label_formatter(&ratio);
    mesh.x_labels(13).max_light_lines(0).label_style(("sans-serif", 14)).draw()?;
    chart.draw_series(LineSeries::new([(0.0, 0.0), (right + 0.5, 0.0)], BLACK))?;
    for (data, colour) in Data::ALL.into_iter().zip(COLOURS) {
        let rows = table.rows.iter().filter(|row| row.data == data);
        let style = colour.filled().stroke_width(2);
        let bar = |row: &Row| Some(PathElement::new(row.figures.spread?.map(|ratio| point(row, ratio)), colour));
        chart.draw_series(rows.clone().filter_map(bar))?;
        let line = LineSeries::new(rows.map(|row| point(row, row.figures.speedup)), style).point_size(2);
        chart
            .draw_series(line)?
            .label(data.name())
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 16, y)], style));
    }
    let mut legend = chart.configure_series_labels();
    Ok(legend.position(SeriesLabelPosition::UpperLeft).background_style(WHITE).label_font(("sans-serif", 14)).draw()?)
}

/// An SVG image with one panel for each table, under the title that `title` gives its function.
pub fn plot(tables: &[Table], title: impl Fn(&str) -> String) -> Result<String, String> {
    let columns = tables.len().clamp(1, 3);
    let rows = tables.len().div_ceil(columns).max(1);
    let mut svg = String::new();
    let mut draw = || -> Result<(), Box<dyn Error>> {
        let page =
            SVGBackend::with_string(&mut svg, (PANEL.0 * columns as u32, PANEL.1 * rows as u32)).into_drawing_area();
        page.fill(&WHITE)?;
        for (area, table) in page.split_evenly((rows, columns)).iter().zip(tables) {
            panel(area, &title(&table.function), table)?;
        }
        Ok(page.present()?)
    };
    draw().map_err(|cause| cause.to_string())?;
    Ok(svg)
}
