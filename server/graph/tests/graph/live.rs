//! The graph that follows buffers and a real disk.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use regreen_graph::{Folder, Graph, Live, Skip, Watching};

fn write(root: &Path, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = root.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    path
}

fn files_defining(graph: &Graph, root: &Path, name: &str) -> Vec<String> {
    graph
        .definitions(name)
        .iter()
        .map(|site| site.symbol.file()[root.as_os_str().len() + 1..].to_owned())
        .collect()
}

#[track_caller]
fn becomes(live: &Live, root: &Path, name: &str, expected: &[&str]) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !live.is_complete() || files_defining(&live.graph(), root, name) != expected {
        assert!(Instant::now() < deadline, "{:?}", files_defining(&live.graph(), root, name));
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn scratch() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    (folder, root)
}

#[test]
fn ignored_minified_binary_and_huge_files_are_left_out() {
    let (_guard, root) = scratch();
    let code = "function f() {}\n";
    for path in [
        "a.js",
        "out/a.js",
        "sub/gen.js",
        "gen.js",
        "node_modules/a.js",
        ".hidden/a.js",
        "env/a.js",
        "a.min.js",
    ] {
        write(&root, path, code);
    }
    for (path, content) in [(".gitignore", "out/\n"), ("sub/.gitignore", "gen.js\n"), ("env/pyvenv.cfg", "")]
    {
        write(&root, path, content);
    }
    write(&root, "long.js", code.trim().repeat(300));
    write(&root, "binary.js", format!("{code}\0"));
    write(&root, "huge.js", code.repeat(200_000));
    write(&root, "latin.js", b"// caf\xe9\nfunction f() {}\n");
    std::os::unix::fs::symlink(&root, root.join("loop")).unwrap();
    let graph = Graph::of(&[Folder::new(root.clone())]);
    assert_eq!(files_defining(&graph, &root, "f"), ["a.js", "gen.js", "latin.js"]);
    let skipped: Vec<Skip> = graph.skipped().map(|(_, why)| why).collect();
    assert_eq!(skipped, [Skip::Minified, Skip::Binary, Skip::Huge, Skip::Minified]);
}

#[test]
fn its_own_watcher_sees_new_folders_renames_deletions_and_new_rules() {
    let ((_guard, root), live) = (scratch(), Live::start());
    write(&root, "a.py", "def f(): pass");
    live.follow(vec![Folder::new(root.clone())], Watching::Own);
    becomes(&live, &root, "f", &["a.py"]);
    write(&root, "new/deep/b.py", "def f(): pass");
    becomes(&live, &root, "f", &["a.py", "new/deep/b.py"]);
    fs::rename(root.join("new"), root.join("moved")).unwrap();
    fs::remove_file(root.join("a.py")).unwrap();
    becomes(&live, &root, "f", &["moved/deep/b.py"]);
    write(&root, "moved/deep/c.py", "def f(): pass");
    becomes(&live, &root, "f", &["moved/deep/b.py", "moved/deep/c.py"]);
    write(&root, ".gitignore", "b.py");
    becomes(&live, &root, "f", &["moved/deep/c.py"]);
    assert!(live.copy() == Graph::of(&[Folder::new(root.clone())]));
}

#[test]
fn a_buffer_stands_for_its_file_until_it_is_closed() {
    let ((_guard, root), live) = (scratch(), Live::start());
    let path = write(&root, "a.py", "def saved(): pass");
    live.edit(path.to_str().unwrap(), "def typed(): pass".into());
    live.follow(vec![Folder::new(root.clone())], Watching::Reported);
    live.changed(vec![write(&root, "a.py", "def saved_again(): pass")]);
    becomes(&live, &root, "typed", &["a.py"]);
    live.close(path.to_str().unwrap());
    becomes(&live, &root, "saved_again", &["a.py"]);
}

#[test]
fn one_folder_imports_from_another_until_that_is_removed() {
    let ((_guard, root), live) = (scratch(), Live::start());
    write(&root, "library/money.py", "def net(): pass");
    write(&root, "library/.gitignore", "package.json");
    write(&root, "library/package.json", r#"{ "name": "library" }"#);
    write(&root, "library/index.js", "export function gross() {}");
    write(&root, "app/main.js", "import { gross } from 'library'");
    write(&root, "app/main.py", "from money import net");
    let folders = ["app", "library"].map(|name| Folder::new(root.join(name)));
    live.follow(folders.to_vec(), Watching::Reported);
    becomes(&live, &root, "main.net", &["library/money.py"]);
    becomes(&live, &root, "main.gross", &["library/index.js"]);
    live.follow(folders[..1].to_vec(), Watching::Reported);
    becomes(&live, &root, "net", &[]);
}
