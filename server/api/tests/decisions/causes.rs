//! Several failures at once.

use regreen_api::{Shard, repair_each_cause};
use serde_json::json;

use crate::project::*;

fn shop() -> Project {
    let project = Project::cart();
    project.write("cart.py", &format!("{CART}\n\ndef tax(amount):\n    return amount // 100 + 20\n"));
    let tests = "from cart import tax\n\n\ndef test_tax():\n    assert [tax(100), tax(300), tax(700)] == [20, 60, 140]\n";
    project.write("tests/test_tax.py", tests);
    project
}

#[test]
fn failures_with_one_cause_are_repaired_together() {
    let project = Project::cart();
    project.write(
        "tests/test_more.py",
        "from cart import total\ndef test_tens():\n    assert total([10] * 10) == 90\n",
    );
    let answer = project.repair(&[]).is("repaired");
    assert_eq!((items(&answer["targets"]).len(), &answer["causes"]), (2, &json!([])));
}

#[test]
fn shards_share_the_causes() {
    let project = shop();
    let shard = |index| {
        Answer::of(
            repair_each_cause(&project.request(&[]), Shard { index, count: 3 }, &()).unwrap(),
            &project,
        )
    };
    assert_eq!(shard(1).added(), FIX);
    assert_eq!(shard(2).added(), ["return amount // 100 * 20"]);
    let idle = shard(3).is("skipped");
    assert_eq!(idle["targets"], json!([]));
    assert_says(&idle["message"], "earlier shards");
}

#[test]
fn two_faults_behind_one_shared_helper_are_tried_apart() {
    let project = Project::lib(
        "def whole(n):\n    return int(n)\n\
         def double(n):\n    return whole(n) + 2\n\
         def less(n):\n    return whole(n) + 1\n\
         def least(xs):\n    return whole(max(xs))\n",
        &[
            "[double(5), double(7)] == [10, 14]",
            "[less(5), less(9)] == [4, 8]",
            "[least([3, 1, 2]), least([4, 9])] == [1, 4]",
        ],
    );
    assert_eq!(each(&project.repair(&[])["causes"], "summary").len(), 3);
}

#[test]
fn a_patch_that_was_only_tried_is_never_remembered_as_code_that_passed() {
    let project = shop();
    project.repair(&[]).is("repaired");
    assert_eq!(project.repair(&["tests/test_cart.py"]).is("repaired")["patch"]["undoes_an_edit"], false);
}
