//! Reports as one page. It has no script and fetches nothing, and `maud` escapes all that comes from a report.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use sunda_report::{Jvm, Pipeline, Report, seconds};

/// The slowest pipelines that a chart shows.
const MAX_BARS: usize = 15;

pub fn of(reports: &[Report]) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "Sunda report" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { "Sunda report" }
                @for report in reports { (one_jvm(report)) }
            }
        }
    }
}

fn one_jvm(report: &Report) -> Markup {
    let all = report.by_time();
    let slowest = &all[..all.len().min(MAX_BARS)];
    let times = Vec::from_iter(slowest.iter().filter_map(|one| Some((*one, one.seconds?, seconds(one.seconds?)))));
    let gains = Vec::from_iter(slowest.iter().filter_map(|one| Some((*one, one.gain?, format!("{:.1}x", one.gain?)))));
    html! {
        section {
            h2 { (report.title()) }
            p { @for sentence in report.overview() { (sentence) " " } }
            @if !all.is_empty() {
                @if let Some(jvm) = &report.jvm { (shares(jvm)) }
                div.charts { (chart("Time in each pipeline or loop", &times)) (chart("Its speed, against Java", &gains)) }
                p.legend { span.key.kernel {} "Ran in a kernel" span.key.java {} "Ran in Java" }
                @for pipeline in all { (card(pipeline)) }
            }
        }
    }
}

fn shares(jvm: &Jvm) -> Markup {
    let outside = 100.0 * jvm.share_outside_streams();
    html! {
        figure {
            figcaption { "CPU time" }
            div.whole { div.inside style={ "width:" (100.0 - outside) "%" } {} }
            div.ends {
                span { (format!("{:.0}% in parallel streams", 100.0 - outside)) }
                span { (format!("{outside:.0}% outside")) }
            }
        }
    }
}

fn side(pipeline: &Pipeline) -> &'static str {
    if pipeline.is_in_kernel() { "kernel" } else { "java" }
}

fn chart(caption: &str, bars: &[(&Pipeline, f64, String)]) -> Markup {
    let most = bars.iter().map(|bar| bar.1).fold(f64::MIN_POSITIVE, f64::max);
    html! {
        @if !bars.is_empty() {
            figure {
                figcaption { (caption) }
                div.bars {
                    @for (pipeline, value, label) in bars {
                        span.name title=(pipeline.source) { (pipeline.source) }
                        div { div.bar.(side(pipeline)) style=(format!("width:{:.1}%", 100.0 * value / most)) {} }
                        span.value { (label) }
                    }
                }
            }
        }
    }
}

fn card(pipeline: &Pipeline) -> Markup {
    html! {
        article.(side(pipeline)) {
            h3 { (pipeline.source) @if let Some(time) = pipeline.seconds { " " small { (seconds(time)) } } }
            @if let Some(location) = pipeline.location() { p { (location) } }
            p { strong { (pipeline.verdict()) } ". " (pipeline.counts()) "." }
            dl { @for (label, words) in pipeline.remarks() { dt { (label) } dd { (words) } } }
        }
    }
}
