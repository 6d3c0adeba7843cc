//! The packages that a manifest or a lock file names.

use serde_json::Value as Json;

use super::Ecosystem::{self, Cargo, Go, Maven, Npm, PyPi};
use super::Package;

type Reader = fn(&str) -> Result<Vec<Package>, String>;

pub fn is_manifest(path: &str) -> bool {
    reader(path).is_some()
}

pub(crate) fn is_lock_file(path: &str) -> bool {
    is_manifest(path)
        && ["lock", "shrinkwrap", "go.sum"]
            .iter()
            .any(|it| path.rsplit('/').next().is_some_and(|name| name.contains(it)))
}

pub(super) fn read(path: &str, text: &str) -> Result<Vec<Package>, String> {
    let read = reader(path).filter(|_| !text.trim().is_empty()).map_or(Ok(Vec::new()), |reader| reader(text));
    read.map_err(|problem| problem.lines().next().unwrap_or_default().into())
}

fn reader(path: &str) -> Option<Reader> {
    let name = path.rsplit('/').next()?;
    let lists_requirements = ["requirements", "constraints"].iter().any(|word| path.contains(word));
    Some(match name {
        "pyproject.toml" => pyproject,
        "setup.cfg" => |text| {
            Ok(text
                .lines()
                .filter_map(|line| bounded(line.split_once(" = ").map_or(line, |(_, value)| value)))
                .collect())
        },
        "setup.py" => |text| Ok(text.split(['"', '\'']).filter_map(bounded).collect()),
        "Pipfile" => |text| Ok(tables(PyPi, &toml(text)?, &["packages", "dev-packages"])),
        "Pipfile.lock" => |text| Ok(tables(PyPi, &json(text)?, &["default", "develop"])),
        "poetry.lock" | "uv.lock" | "pdm.lock" | "pylock.toml" => |text| locked(PyPi, text),
        _ if lists_requirements && (name.ends_with(".txt") || name.ends_with(".in")) => {
            |text| Ok(text.lines().filter_map(|line| requirement(line.split('#').next()?)).collect())
        }
        "package.json" => |text| {
            let kinds =
                ["dependencies", "devDependencies", "optionalDependencies", "overrides", "resolutions"];
            Ok(tables(Npm, &json(text)?, &kinds))
        },
        "package-lock.json" | "npm-shrinkwrap.json" => |text| Ok(npm_lock(&json(text)?)),
        "yarn.lock" => |text| Ok(yarn_lock(text)),
        "pnpm-lock.yaml" => |text| Ok(pnpm_lock(text)),
        "Cargo.toml" => cargo,
        "Cargo.lock" => |text| locked(Cargo, text),
        "go.mod" | "go.sum" => |text| Ok(go(text)),
        "pom.xml" => pom,
        "build.gradle" | "build.gradle.kts" | "gradle.lockfile" => |text| Ok(gradle(text)),
        _ => return None,
    })
}

fn toml(text: &str) -> Result<Json, String> {
    toml::from_str(text).map_err(|error| error.message().into())
}

fn json(text: &str) -> Result<Json, String> {
    serde_json::from_str(text).map_err(|error| error.to_string())
}

fn entries(table: &Json) -> impl Iterator<Item = (&String, &Json)> {
    table.as_object().into_iter().flatten()
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

/// Tables from a name to a requirement, or to a table that has one.
fn tables(ecosystem: Ecosystem, owner: &Json, names: &[&str]) -> Vec<Package> {
    let package = |(name, entry): (&String, &Json)| {
        let requirement = entry.as_str().or(entry["version"].as_str());
        let is_own = requirement.is_none() && !(entry["path"].is_null() && entry["workspace"].is_null());
        let (name, requirement) =
            (entry["package"].as_str().unwrap_or(name), requirement.unwrap_or_default());
        let (name, requirement) = requirement
            .strip_prefix("npm:")
            .and_then(|it| it.rsplit_once('@'))
            .unwrap_or((name, requirement));
        (!is_own && name != "python").then(|| ecosystem.package(name, requirement))
    };
    names.iter().flat_map(|name| entries(&owner[name])).filter_map(package).collect()
}

/// As PEP 508 writes one.
fn requirement(text: &str) -> Option<Package> {
    let text = text.trim();
    let (name, rest) = text.split_at(
        text.find(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).unwrap_or(text.len()),
    );
    let rest = rest.trim_start();
    let rest =
        rest.strip_prefix('[').and_then(|it| it.split_once(']')).map_or(rest, |(_, rest)| rest.trim_start());
    let is_one = name.starts_with(char::is_alphanumeric)
        && (rest.is_empty() || rest.starts_with(['=', '>', '<', '~', '!', ';', '(', '@']));
    is_one.then(|| PyPi.package(name, rest))
}

/// Amid other text, only a version shows that something is a requirement.
fn bounded(text: &str) -> Option<Package> {
    requirement(text).filter(|it| {
        it.version.is_some() && ["==", ">=", "~="].iter().any(|operator| text.contains(operator))
    })
}

fn pyproject(text: &str) -> Result<Vec<Package>, String> {
    let whole = toml(text)?;
    let (project, tool) = (&whole["project"], &whole["tool"]);
    let groups =
        [&project["optional-dependencies"], &whole["dependency-groups"], &tool["pdm"]["dev-dependencies"]];
    let lists = [
        &project["dependencies"],
        &whole["build-system"]["requires"],
        &tool["uv"]["dev-dependencies"],
        &tool["uv"]["override-dependencies"],
    ];
    let lists = lists.into_iter().chain(groups.into_iter().flat_map(entries).map(|(_, list)| list));
    let poetry = entries(&tool["poetry"]["group"]).map(|(_, group)| group).chain([&tool["poetry"]]);
    let poetry = poetry.flat_map(|owner| tables(PyPi, owner, &["dependencies", "dev-dependencies"]));
    Ok(lists.flat_map(items).filter_map(|it| requirement(it.as_str()?)).chain(poetry).collect())
}

fn cargo(text: &str) -> Result<Vec<Package>, String> {
    let whole = toml(text)?;
    let owners = entries(&whole["target"]).map(|(_, target)| target).chain([&whole, &whole["workspace"]]);
    Ok(owners
        .flat_map(|owner| tables(Cargo, owner, &["dependencies", "dev-dependencies", "build-dependencies"]))
        .collect())
}

/// The project's own packages are in such a file too, and are left out.
fn locked(ecosystem: Ecosystem, text: &str) -> Result<Vec<Package>, String> {
    let whole = toml(text)?;
    let is_own = |source: &Json| match ecosystem {
        Cargo => source.is_null(),
        _ => !source["editable"].is_null() || !source["virtual"].is_null(),
    };
    let packages =
        items(&whole["package"]).chain(items(&whole["packages"])).filter(|it| !is_own(&it["source"]));
    Ok(packages
        .filter_map(|it| Some(ecosystem.package(it["name"].as_str()?, it["version"].as_str()?)))
        .collect())
}

fn npm_lock(owner: &Json) -> Vec<Package> {
    let installed = entries(&owner["packages"]).filter_map(|(path, it)| {
        let name = path.rsplit_once("node_modules/")?.1;
        Some(Npm.package(it["name"].as_str().unwrap_or(name), it["version"].as_str()?))
    });
    let nested = entries(&owner["dependencies"]).flat_map(|(name, it)| {
        it["version"].as_str().map(|version| Npm.package(name, version)).into_iter().chain(npm_lock(it))
    });
    installed.chain(nested).collect()
}

/// `name@range`, where a scope's `@` may come first.
fn npm_name(text: &str) -> Option<(&str, &str)> {
    let at = text.get(1..)?.find('@')? + 1;
    Some((&text[..at], &text[at + 1..]))
}

fn yarn_lock(text: &str) -> Vec<Package> {
    let (mut name, mut packages) = (None, Vec::new());
    for line in text.lines() {
        if !line.starts_with(' ') {
            name = npm_name(line.trim_start_matches('"'))
                .filter(|(_, range)| !range.starts_with("workspace:"))
                .map(|it| it.0);
        } else if let Some((name, version)) = name.zip(line.strip_prefix("  version")) {
            packages.push(Npm.package(name, version.trim_matches([':', ' ', '"'])));
        }
    }
    packages
}

fn pnpm_lock(text: &str) -> Vec<Package> {
    let section = text
        .lines()
        .skip_while(|line| *line != "packages:")
        .skip(1)
        .take_while(|line| line.is_empty() || line.starts_with(' '));
    let keys = section.filter_map(|line| line.strip_prefix("  ").filter(|key| !key.starts_with(' ')));
    let keys = keys.filter_map(|key| key.trim_start_matches(['\'', '/']).split(['(', '\'', ':']).next());
    keys.filter_map(|key| npm_name(key).or(key.rsplit_once('/')))
        .map(|(name, version)| Npm.package(name, version))
        .collect()
}

fn go(text: &str) -> Vec<Package> {
    let (mut packages, mut block) = (Vec::new(), "");
    for line in text.lines().filter_map(|line| line.split("//").next()) {
        let words: Vec<&str> = line.split_whitespace().collect();
        match words[..] {
            [keyword, "("] => block = keyword,
            [")"] => block = "",
            ["exclude" | "retract", ..] => {}
            // Of a replacement, the last two words are what is built. A sum of a `go.mod` alone is not built at all.
            [.., name, version] | [name, version, _]
                if block != "exclude"
                    && name.contains('.')
                    && version.starts_with('v')
                    && !version.ends_with("/go.mod") =>
            {
                packages.push(Go.package(name, version));
            }
            _ => {}
        }
    }
    packages
}

fn pom(text: &str) -> Result<Vec<Package>, String> {
    let document = roxmltree::Document::parse(text).map_err(|error| error.to_string())?;
    let named = |name: &'static str| document.descendants().filter(move |node| node.has_tag_name(name));
    let child = |node: roxmltree::Node, name: &str| {
        Some(node.children().find(|it| it.has_tag_name(name))?.text()?.trim().to_owned())
    };
    let package = |node: roxmltree::Node| {
        let version = child(node, "version").unwrap_or_default();
        let property = version.strip_prefix("${").and_then(|it| it.strip_suffix('}'));
        let resolved =
            property.and_then(|name| named("properties").find_map(|properties| child(properties, name)));
        Some(Maven.package(
            &format!("{}:{}", child(node, "groupId")?, child(node, "artifactId")?),
            resolved.as_ref().unwrap_or(&version),
        ))
    };
    Ok(named("dependency").chain(named("parent")).filter_map(package).collect())
}

fn gradle(text: &str) -> Vec<Package> {
    let words = text
        .split(['"', '\'', '\n', '='])
        .filter(|word| word.matches(':').count() == 2 && !word.contains([' ', '/']));
    words
        .filter_map(|word| word.rsplit_once(':'))
        .map(|(name, version)| Maven.package(name, version))
        .collect()
}
