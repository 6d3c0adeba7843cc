//! `cargo bench -p regreen-graph -- FOLDER`: the first index, an update and memory, each against a baseline.
//!
//! The tree ten times the size is the same files under ten roots, none of which imports from another.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use rayon::prelude::*;
use regreen_graph::{Folder, Graph, Reading};
use regreen_syntax::{Grammar, Reparser};

const REPEATS: usize = 5;
const PLACES: usize = 200;
const COPIES: usize = 10;

fn main() {
    let Some(root) = std::env::args().skip(1).find(|argument| !argument.starts_with('-')) else {
        return println!("Give a folder to index.");
    };
    let folder = Folder::new(PathBuf::from(root).canonicalize().expect("the folder exists"));
    if std::env::args().any(|argument| argument == "--once") {
        let began = Instant::now();
        black_box(Graph::of(std::slice::from_ref(&folder)));
        return println!("{}", began.elapsed().as_secs_f64());
    }
    let mut graph = Graph::of(std::slice::from_ref(&folder));
    let memory = peak_memory();
    black_box(graph.central_files());
    let with_web = peak_memory();
    let mut paths = folder.files();
    paths.sort();
    paths.retain(|path| Grammar::of(path).is_some() && graph.skipped().all(|(skipped, _)| skipped != path));
    let files: Vec<(String, String)> =
        paths.iter().filter_map(|path| Some((path.clone(), std::fs::read_to_string(path).ok()?))).collect();
    let lines: usize = files.iter().map(|(_, text)| text.lines().count()).sum();
    println!("{} files, {lines} lines, {} threads", files.len(), rayon::current_num_threads());
    first_index(&folder, &files);
    println!("peak memory: {memory:.0} MB, and {with_web:.0} MB after a query across all files");

    let before = peak_memory();
    let mut large = Graph::default();
    let copy = |number: usize| folder.files().into_iter().map(move |path| format!("/{number}{path}"));
    let copies: Vec<String> = (0..COPIES).flat_map(copy).collect();
    large.update(large.read(&copies, |path| path[2..].into()));
    println!("peak memory at {COPIES} times the size: {:.0} MB more", peak_memory() - before);
    keystrokes(&mut graph, &mut large, &files);
}

/// Each index is in a fresh process, so it pays for the walk, the reading and a cold heap.
fn first_index(folder: &Folder, files: &[(String, String)]) {
    let mut pairs: Vec<(f64, f64)> = (0..REPEATS)
        .map(|_| {
            let parse =
                |(path, text): &(String, String)| drop(black_box(Grammar::of(path).unwrap().parse(text)));
            let parsing = seconds(|| files.par_iter().with_max_len(8).for_each(parse));
            let program = std::env::current_exe().unwrap();
            let output =
                std::process::Command::new(program).arg(&folder.root).arg("--once").output().unwrap();
            (String::from_utf8_lossy(&output.stdout).trim().parse().unwrap(), parsing)
        })
        .collect();
    pairs.sort_by(|a, b| (a.0 / a.1).total_cmp(&(b.0 / b.1)));
    let (index, parsing) = pairs[REPEATS / 2];
    println!("first index: {index:.2} s, {:.2} times only parsing ({parsing:.2} s)", index / parsing);
}

/// At each place, the end of a line is typed again key by key, through whatever syntax errors that makes.
fn keystrokes(graph: &mut Graph, large: &mut Graph, files: &[(String, String)]) {
    let mut rng = fastrand::Rng::with_seed(1);
    let lines: Vec<(usize, &str)> = files
        .iter()
        .enumerate()
        .flat_map(|(file, (_, text))| text.lines().map(move |line| (file, line)))
        .collect();
    let mut samples: Vec<[f64; 3]> = Vec::new();
    for _ in 0..PLACES {
        let (file, line) = *std::iter::repeat_with(|| &lines[rng.usize(..lines.len())])
            .find(|(_, line)| line.trim().len() > 1)
            .unwrap();
        let (path, text) = &files[file];
        let (grammar, start) = (Grammar::of(path).unwrap(), line.as_ptr() as usize - text.as_ptr() as usize);
        let stops: Vec<usize> = line
            .char_indices()
            .map(|(at, _)| at)
            .chain([line.len()])
            .skip(line.len() - line.trim_start().len())
            .collect();
        let from = rng.usize(..stops.len() - 1);
        let typed = stops[from..]
            .iter()
            .take(9)
            .map(|&at| format!("{}{}", &text[..start + at], &text[start + line.len()..]));
        let (mut reparsers, large_path) =
            ([Reparser::new(grammar), Reparser::new(grammar)], format!("/0{path}"));
        let versions: Vec<String> = [text.clone()].into_iter().chain(typed).chain([text.clone()]).collect();
        for (step, version) in versions.iter().enumerate() {
            let [small_parser, large_parser] = &mut reparsers;
            let mut small = || seconds(|| graph.update(vec![Reading::of_edit(path, version, small_parser)]));
            let mut big =
                || seconds(|| large.update(vec![Reading::of_edit(&large_path, version, large_parser)]));
            let parsing = seconds(|| drop(black_box(grammar.parse(version))));
            // Whichever goes second finds the text in the processor's cache.
            let (small, big) = if step % 2 == 0 { (small(), big()) } else { (big(), small()) };
            let (small, big) = if step % 2 == 0 { (small, big) } else { (big, small) };
            samples.extend((step > 1 && step < versions.len() - 1).then_some([parsing, small, big]));
        }
    }
    let at = |share: f64, value: &dyn Fn(&[f64; 3]) -> f64| {
        let mut values: Vec<f64> = samples.iter().map(value).collect();
        values.sort_by(f64::total_cmp);
        values[(share * values.len() as f64) as usize]
    };
    for (name, column) in [("in the tree", 1), ("in the larger tree", 2)] {
        println!(
            "{} keystrokes {name}: median {:.2}, p95 {:.2} times a fresh parse of the file; p95 {:.1} ms",
            samples.len(),
            at(0.5, &|sample| sample[column] / sample[0]),
            at(0.95, &|sample| sample[column] / sample[0]),
            at(0.95, &|sample| 1e3 * sample[column]),
        );
    }
}

fn seconds(work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64()
}

/// In megabytes, on Linux.
fn peak_memory() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or_default();
    line.trim().trim_end_matches(" kB").parse().unwrap_or(f64::NAN) / 1024.0
}
