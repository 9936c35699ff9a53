//! Pipelines of every shape: sources without an index, stages that expand or keep the order, and terminal operations with
//! keys. Their functions call the [everyday](super::everyday) library.

use super::everyday;
use fastrand::Rng;

/// Each has the ints below `n`, in some order that is the same in every run.
const SOURCES: [&str; 12] = [
    "IntStream.range(0, n)",
    "IntStream.concat(IntStream.range(0, n / 3), IntStream.range(n / 3, n))",
    "IntStream.concat(java.util.Arrays.stream(IntStream.range(0, 9).toArray()), IntStream.range(9, n))",
    "IntStream.iterate(0, k -> k < n, k -> k + 1)",
    "IntStream.range(-5, n + 9).skip(5).limit(n)",
    "new java.util.ArrayList<>(below(n)).stream().mapToInt(k -> k)",
    "new java.util.HashSet<>(below(n)).stream().mapToInt(k -> k)",
    "new java.util.TreeSet<>(below(n)).stream().mapToInt(k -> k)",
    "new java.util.LinkedList<>(below(n)).stream().mapToInt(k -> k)",
    "new java.util.ArrayDeque<>(below(n)).stream().mapToInt(k -> k)",
    "new java.util.LinkedHashSet<>(below(n)).stream().mapToInt(k -> k)",
    "StreamSupport.stream(java.util.Spliterators.spliteratorUnknownSize(below(n).iterator(), 16), false).mapToInt(k -> k)",
];

/// `F` stands for a function of `k` that has no effect.
const STAGES: [&str; 14] = [
    ".map(k -> F)",
    ".map(k -> F)",
    ".filter(k -> F % 3 != 0)",
    ".map(k -> cold(slow(F)))",
    ".map(k -> (slow(F) + \":\" + k).hashCode())",
    ".flatMap(k -> IntStream.range(k, k + (F & 3)))",
    ".flatMap(k -> java.util.Arrays.stream(ROWS[k & 63]).map(v -> v + k))",
    ".mapMulti((k, next) -> { for (int v = F & 3; v > 0; v--) next.accept(k ^ v); })",
    ".map(k -> F).limit(n - 20)",
    ".filter(k -> F % 5 != 0).skip(3).limit(n / 2)",
    ".map(k -> F).takeWhile(k -> k % 499 != 7)",
    ".map(k -> F).dropWhile(k -> k % 31 != 7)",
    ".map(k -> F % 400).distinct()",
    ".map(k -> k % 101 == 3 ? cold(k) : k)",
];
/// Those before this do not depend on the order of the elements.
const FIRST_ORDERED_STAGE: usize = 8;

const ENDINGS: [&str; 16] = [
    ".sum()",
    ".count()",
    ".mapToLong(k -> F).max().orElse(1)",
    ".toArray()",
    ".mapToDouble(k -> 1.0 / (F | 1)).sum()",
    ".mapToDouble(k -> (F & 1023) * 0.37).average().orElse(1)",
    ".mapToDouble(k -> Math.scalb(0.1 + k, F % 1030)).sum()",
    ".anyMatch(k -> F % 997 == 5)",
    ".boxed().max(java.util.Comparator.comparing(k -> slow(F) >> 24)).orElse(1)",
    ".boxed().min(java.util.Comparator.<Integer>comparingDouble(k -> slow(F)).reversed()).orElse(1)",
    ".boxed().collect(Collectors.groupingBy(k -> slow(F) & 7, Collectors.summingLong(k -> F))).toString()",
    ".boxed().collect(Collectors.partitioningBy(k -> slow(F) > 0)).hashCode()",
    ".boxed().collect(Collectors.toMap(k -> slow(k) & 31, k -> F, (a, b) -> 3 * a + b)).toString()",
    ".boxed().collect(Collectors.averagingDouble(k -> slow(F)))",
    ".boxed().collect(Collectors.mapping(k -> (long) slow(F), Collectors.summingLong(v -> v / 3)))",
    ".map(k -> F).forEachOrdered(k -> hash[0] = 31 * hash[0] + k)",
];

pub fn pipeline(random: &mut Rng, number: usize) -> String {
    if random.u8(..4) == 0 {
        return everyday::own_totals(random, number);
    }
    let source = SOURCES[random.usize(..SOURCES.len())];
    let stages = if source.contains("util.HashSet") { &STAGES[..FIRST_ORDERED_STAGE] } else { &STAGES };
    let mut stream = format!("{source}.parallel()");
    for _ in 0..random.u8(..3) {
        stream += stages[random.usize(..stages.len())];
    }
    stream += ENDINGS[random.usize(..ENDINGS.len())];

    // The letter stands alone only where it is the function.
    let mut text = String::new();
    for word in stream.split_inclusive(|letter: char| !letter.is_alphanumeric()) {
        match word.strip_prefix('F').filter(|rest| rest.len() == 1) {
            Some(rest) => text += &format!("({}){rest}", everyday::function(random)),
            None => text += word,
        }
    }
    let shown = if text.contains("forEachOrdered") {
        format!("{text};\nShow.digest(\"pipeline {number}\", hash);")
    } else {
        format!("Show.digest(\"pipeline {number}\", {text});")
    };
    format!("static void pipeline{number}(int size) {{\nint n = 131 * size;\nlong[] hash = {{0}};\n{shown}\n}}\n")
}
