//! `causal report` as one HTML page, with each curve in SVG.

use super::findings::{Curve, Findings, Point, Verdict};
use pathprof_render::html::{Page, bar, escape};
use pathprof_render::numbers::{counted, percent};

const STYLE: &str = include_str!("causal.css");

/// The edges of the plotted area, in the SVG's units.
const LEFT: f64 = 52.0;
const RIGHT: f64 = 340.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 192.0;

pub fn render(findings: &Findings, title: &str) -> String {
    let mut body = format!(
        "<main><h1>Which path is worth speeding up</h1>\n\
         <p class=note>{} in {}. Each ± and each shaded band is a 95% interval.</p>\n",
        counted(findings.experiments as u64, "experiment"),
        counted(findings.runs as u64, "run"),
    );
    body.extend(findings.notes.iter().map(|note| format!("<p>{}</p>\n", escape(note))));
    body.extend(findings.points.iter().enumerate().map(|(index, each)| point(index, each)));
    body += "</main>";
    Page { title, style: STYLE, body: &body }.to_string()
}

fn point(index: usize, point: &Point) -> String {
    let mut html = format!(
        "<h2>{}</h2>\n<table><tr><th>Path<th class=figure>Samples\
         <th class=figure>Gain if halved<th class=figure>Experiments<th>Verdict\n",
        escape(&point.title())
    );
    for (rank, curve) in point.paths.iter().enumerate() {
        html += &format!(
            "<tr><td><a href='#path-{index}-{rank}'><code>{}</code></a><td class=figure>{}{}\
             <td class=figure>{}<td class=figure>{}<td class={}>{}\n",
            escape(&curve.name),
            percent(curve.samples),
            bar(curve.samples),
            curve.headline_words(),
            curve.experiments,
            if curve.verdict == Verdict::Gain { "worth" } else { "note" },
            curve.verdict.words(),
        );
    }
    html += "</table>\n";
    if point.left_out > 0 {
        let more = counted(point.left_out as u64, "more path");
        html += &format!("<p class=note>And {more}; <code>--top</code> shows more.</p>\n");
    }
    for (rank, curve) in point.paths.iter().enumerate() {
        html += &format!(
            "<section id=path-{index}-{rank}><h3>{}</h3><p>{}</p>\
             <div class=finding>{}<div>{}</div></div></section>\n",
            escape(&curve.name),
            escape(&curve.summary),
            plot(curve, point.scale()),
            curve.drawing.as_ref().map(ToString::to_string).unwrap_or_default(),
        );
    }
    html
}

fn plot(curve: &Curve, (least, most): (f64, f64)) -> String {
    if curve.predictions.is_empty() {
        return String::new();
    }
    let x = |speedup: u32| LEFT + (RIGHT - LEFT) * f64::from(speedup) / 100.0;
    let y = |gain: f64| BOTTOM - (BOTTOM - TOP) * ((gain - least) / (most - least)).clamp(0.0, 1.0);
    let mut svg = format!(
        "<svg class=curve viewBox='0 0 360 232' role=img aria-label='{}'>",
        escape(&curve.summary)
    );
    let step = if most - least > 0.85 { 2 } else { 1 };
    for tenth in (-10..=10).filter(|tenth| tenth % step == 0) {
        let gain = f64::from(tenth) / 10.0;
        if (least..=most).contains(&gain) {
            let (at, class) = (y(gain), if tenth == 0 { "axis" } else { "grid" });
            svg += &format!(
                "<path class={class} d='M{LEFT} {at:.1}H{RIGHT}'/>\
                 <text class=left x={} y={at:.1}>{}%</text>",
                LEFT - 6.0,
                tenth * 10
            );
        }
    }
    for speedup in [0, 25, 50, 75, 100] {
        svg += &format!("<text x={} y=206>{speedup}%</text>", x(speedup));
    }
    svg += "<text x=196 y=224>time taken off the path</text>\
            <text transform='translate(9 102) rotate(-90)'>gain</text>";
    let edge = |side: f64| {
        curve.predictions.iter().map(move |at| {
            format!(" {:.1},{:.1}", x(at.speedup), y(at.gain + side * at.error.unwrap_or(0.0)))
        })
    };
    let origin = format!("{LEFT},{:.1}", y(0.0));
    let band: String = edge(1.0).chain(edge(-1.0).rev()).collect();
    let line: String = edge(0.0).collect();
    svg += &format!("<polygon points='{origin}{band}'/><polyline points='{origin}{line}'/>");
    for at in &curve.predictions {
        svg += &format!(
            "<circle cx={:.1} cy={:.1} r=3.5><title>{}% faster: {}</title></circle>",
            x(at.speedup),
            y(at.gain),
            at.speedup,
            at.words()
        );
    }
    svg + "</svg>"
}
