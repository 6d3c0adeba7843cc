//! `regreen demo`: a real repair of a built-in sample.

use std::fs;

use regreen_api::{Request, new_request, use_python};
use regreen_core::{Cancel, Error, Result};
use regreen_workspace::Workspace;

use crate::answer::Answer;
use crate::arguments::Common;
use crate::bar::Bar;
use crate::text::{CYAN, DIM, labelled, paint};

const FILES: [(&str, &str); 3] = [
    ("shop/__init__.py", ""),
    ("shop/cart.py", include_str!("../demo/shop/cart.py")),
    ("tests/test_cart.py", include_str!("../demo/tests/test_cart.py")),
];

pub fn run(common: &Common, cancel: Cancel) -> Result<Answer> {
    let folder = tempfile::tempdir().map_err(Error::io("create", &std::env::temp_dir()))?;
    let root = folder.path().join("shop");
    for (name, content) in FILES {
        let path = root.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&root))
            .and_then(|()| fs::write(&path, content))
            .map_err(Error::io("write", &path))?;
    }
    let mut workspace = Workspace::at(&root)?;
    use_python(&mut workspace, common.python.as_deref());
    let (cache, state) = (folder.path().join("cache"), folder.path().join("state"));
    let request = Request { cache, state, ..new_request(workspace, Vec::new(), cancel)? };
    let mut report = regreen_api::repair(&request, &Bar::new())?;
    // The draft goes with the folder.
    report.spec.iter_mut().for_each(|spec| spec.file = None);
    let mut answer = crate::repair::answer(&report, &root, common);
    let introduction = "A sample shop gives 10% off ten items or more, and one of its five tests is red.";
    answer.text = format!(
        "{}\n\n{}\n{}",
        paint(DIM, introduction),
        answer.text,
        labelled(
            CYAN,
            "next",
            "Run `regreen repair` in a project of your own. --verbose shows all the evidence."
        )
    );
    Ok(answer)
}
