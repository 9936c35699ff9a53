//! The workloads' gains as bars.

use super::workloads::Gains;
use anyhow::Result;
use plotters::prelude::*;

const BAR: f64 = 0.27;

pub fn draw(all: &[Gains]) -> Result<String> {
    let series: [(_, _, fn(&Gains) -> _); 3] = [
        ("Sunda, from unmodified Java", RGBColor(0, 114, 178), |one| Some(one.sunda)),
        ("ISPC, by hand", RGBColor(230, 159, 0), |one| one.ispc),
        ("Vector API, by hand", RGBColor(0, 158, 115), |one| one.vector_api),
    ];
    let most = series.iter().flat_map(|series| all.iter().filter_map(series.2)).fold(1.0, f64::max);
    let (mut svg, rows) = (String::new(), all.len() as f64);
    let area = SVGBackend::with_string(&mut svg, (760, 80 + 34 * all.len() as u32)).into_drawing_area();
    area.fill(&WHITE)?;
    // Workload `n` lies around `-n`.
    let mut chart = (ChartBuilder::on(&area).margin(12).x_label_area_size(44).y_label_area_size(120))
        .build_cartesian_2d(0.0..1.05 * most, 0.5 - rows..0.5)?;
    let name_at = |y: &f64| {
        all.get(-y.round() as usize).filter(|_| (y - y.round()).abs() < 0.01).map_or("", |one| one.name).into()
    };
    (chart.configure_mesh().disable_y_mesh().light_line_style(TRANSPARENT).label_style(("sans-serif", 16)))
        .y_labels(all.len() + 1)
        .y_label_formatter(&name_at)
        .x_label_formatter(&|x| format!("{x}"))
        .x_desc("Times as fast as the same parallel stream on the plain JVM")
        .draw()?;
    for (place, (label, colour, gain)) in series.into_iter().enumerate() {
        let bar = |(row, one)| {
            let top = (1.5 - place as f64) * BAR - row as f64;
            Some(Rectangle::new([(0.0, top), (gain(one)?, top - BAR)], colour.filled()))
        };
        let key = move |(x, y)| Rectangle::new([(x, y - 5), (x + 16, y + 5)], colour.filled());
        chart.draw_series(all.iter().enumerate().filter_map(bar))?.label(label).legend(key);
    }
    (chart.draw_series(LineSeries::new([(1.0, 0.5 - rows), (1.0, 0.5)], BLACK))?.label("The plain JVM"))
        .legend(|(x, y)| PathElement::new([(x + 8, y - 6), (x + 8, y + 6)], BLACK));
    (chart.configure_series_labels().position(SeriesLabelPosition::LowerRight).label_font(("sans-serif", 16)))
        .background_style(WHITE)
        .draw()?;
    area.present()?;
    drop((chart, area));
    Ok(svg)
}
