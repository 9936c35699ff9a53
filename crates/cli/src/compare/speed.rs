//! What some pairs of times say about Sunda's speed.
//!
//! The gain is the geometric mean of the pairs' ratios. Its range is the 95% confidence interval of Student's t for their logarithms, and a
//! difference is *within noise* if that range holds 1.

use std::time::Duration;
use sunda_report::seconds;

/// Each pair has the time without Sunda first.
pub fn verdict(pairs: &[[Duration; 2]]) -> String {
    let logs = Vec::from_iter(pairs.iter().map(|&[plain, ours]| plain.div_duration_f64(ours).ln()));
    let count = logs.len() as f64;
    let mean = logs.iter().sum::<f64>() / count;
    let gain = mean.exp();
    if let [[plain, ours]] = pairs {
        let [plain, ours] = [plain, ours].map(|time| seconds(time.as_secs_f64()));
        return format!(
            "With Sunda it was {gain:.2} times as fast in one run of each: {ours} against {plain}. That may be noise; --runs 5 would tell."
        );
    }
    let variance = logs.iter().map(|log| (log - mean).powi(2)).sum::<f64>() / (count - 1.0);
    let reach = student(logs.len() - 1) * (variance / count).sqrt();
    let [least, most] = [mean - reach, mean + reach].map(f64::exp);
    let range = format!("{gain:.2} times as fast, and between {least:.2} and {most:.2} with 95% confidence");
    let judgement = match () {
        () if least > 1.0 => format!("With Sunda it was {range}."),
        () if most < 1.0 => format!("With Sunda it was slower: {range}."),
        () => format!("The difference is within noise. With Sunda it was {range}."),
    };
    let [plain, ours] = [0, 1].map(|side| spread(pairs.iter().map(|pair| pair[side].as_secs_f64()).collect()));
    format!("Without Sunda: {plain}\nWith Sunda:    {ours}\n{judgement}")
}

fn spread(mut times: Vec<f64>) -> String {
    times.sort_by(f64::total_cmp);
    let last = times.len() - 1;
    let median = (times[last / 2] + times[last.div_ceil(2)]) / 2.0;
    format!(
        "{} at the median of {} runs, from {} to {}",
        seconds(median),
        times.len(),
        seconds(times[0]),
        seconds(times[last])
    )
}

/// The two-sided 95% quantile, to within 0.02.
fn student(degrees: usize) -> f64 {
    let beyond_table = 1.96 + 2.4 / degrees as f64 + 3.0 / (degrees * degrees) as f64;
    [12.71, 4.3, 3.18, 2.78].get(degrees - 1).copied().unwrap_or(beyond_table)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(millis: &[[u64; 2]]) -> String {
        verdict(&Vec::from_iter(millis.iter().map(|pair| pair.map(Duration::from_millis))))
    }

    #[test]
    fn a_difference_counts_only_beyond_the_noise() {
        assert_eq!(
            said(&[[900, 440], [880, 450], [920, 460]]),
            "Without Sunda: 900 ms at the median of 3 runs, from 880 ms to 920 ms\n\
             With Sunda:    450 ms at the median of 3 runs, from 440 ms to 460 ms\n\
             With Sunda it was 2.00 times as fast, and between 1.89 and 2.11 with 95% confidence."
        );
        assert!(said(&[[900, 700], [800, 850], [950, 800], [700, 720]]).contains("within noise"));
        assert!(said(&[[500, 560], [505, 570], [495, 555]]).contains("slower: 0.89 times"));
        assert!(said(&[[900, 450]]).contains("may be noise"));
    }

    #[test]
    fn the_quantiles_are_students() {
        for (degrees, quantile) in [(5, 2.571), (10, 2.228), (30, 2.042), (999, 1.962)] {
            assert!((student(degrees) - quantile).abs() < 0.02, "{degrees}");
        }
    }
}
