//! The files and symbols that a clause is about.

use globset::{GlobBuilder, GlobMatcher};

/// A path, a folder or a glob; a dotted name; or `PATH::NAME`.
#[derive(Clone, Debug)]
pub struct Scope {
    pub text: String,
    glob: GlobMatcher,
    symbol: Option<String>,
}

impl Scope {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (path, symbol) =
            text.split_once("::").map_or((text, None), |(path, symbol)| (path, Some(symbol)));
        let path = path.trim_start_matches("./").trim_matches('/');
        let glob = GlobBuilder::new(&format!("**/{path}")).literal_separator(true).build();
        let glob = glob
            .map_err(|error| format!("`{text}` is no path ({}). Correct it.", error.kind()))?
            .compile_matcher();
        Ok(Self { text: text.into(), glob, symbol: symbol.map(|it| it.replace("::", ".")) })
    }

    /// `symbol` is the dotted name of the definition, and empty outside any.
    pub fn covers(&self, path: &str, symbol: &str) -> bool {
        let holds = |whole: &str, name: &str| {
            format!(".{whole}.").contains(&format!(".{}.", name.trim_end_matches("()")))
        };
        let module = || {
            path.rsplit_once('.').map_or(path, |(stem, _)| stem).replace("/__init__", "").replace('/', ".")
        };
        match &self.symbol {
            Some(name) => self.has_path(path) && holds(symbol, name),
            None => self.has_path(path) || holds(&format!("{}.{symbol}", module()), &self.text),
        }
    }

    pub fn has_path(&self, path: &str) -> bool {
        std::path::Path::new(path).ancestors().any(|part| self.glob.is_match(part))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scope_covers_what_it_names_and_what_lies_within() {
        let covers = |scope: &str| Scope::parse(scope).unwrap().covers("src/shop/cart.py", "Cart.total");
        for scope in [
            "total",
            "Cart",
            "shop.cart",
            "cart.Cart.total",
            "cart.py",
            "shop/",
            "src/**",
            "shop/*.py::Cart::total",
        ] {
            assert!(covers(scope), "{scope}");
        }
        for scope in ["tot", "Cart.add", "art.py", "src/*.py", "tax.py::total", "cart.py::add"] {
            assert!(!covers(scope), "{scope}");
        }
    }
}
