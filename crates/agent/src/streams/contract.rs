//! Compares what Rust's sources say of the helper classes with their class files. The JVM links a native method by its
//! name alone, and a [`sunda_hotspot::Known`] only when it is first used, so it would tell late or never.

use super::hook::{HOOK, REDIRECTS, REPLACEMENTS};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use sunda_bytecode::{ClassFile, Declaration, Signature};
use sunda_ir::JavaType;
use syn::visit::Visit;

const STATIC: u16 = 0x8;
const NATIVE: u16 = 0x100;

/// The fields and methods of all helper classes, each with the name of its class.
fn helper_members() -> Vec<(&'static str, Declaration)> {
    let mut members = Vec::new();
    for &(name, bytes) in sunda_helpers::CLASSES {
        let class = ClassFile::parse(bytes).unwrap();
        members.extend(class.fields.into_iter().chain(class.methods).map(|member| (name, member)));
    }
    members
}

/// What the sources of the agent, of `hotspot` and of the hooks have.
#[derive(Default)]
struct Sources {
    /// The values of the string constants with each name.
    strings: BTreeMap<String, BTreeSet<String>>,
    /// The arguments of each `Known`, and whether it is static.
    known: Vec<(Vec<syn::Expr>, bool)>,
    natives: Vec<syn::Signature>,
}

fn literal(expr: &syn::Expr) -> Option<String> {
    let syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) = expr else { return None };
    Some(text.value())
}

fn last_name(path: &syn::Path) -> String {
    path.segments.last().unwrap().ident.to_string()
}

impl Visit<'_> for Sources {
    fn visit_item_const(&mut self, item: &syn::ItemConst) {
        if let Some(text) = literal(&item.expr) {
            self.strings.entry(item.ident.to_string()).or_default().insert(text);
        }
    }

    fn visit_expr_call(&mut self, call: &syn::ExprCall) {
        if let syn::Expr::Path(function) = &*call.func
            && function.path.segments[0].ident == "Known"
        {
            self.known.push((call.args.iter().cloned().collect(), last_name(&function.path) == "on_class"));
        }
        syn::visit::visit_expr_call(self, call);
    }

    fn visit_signature(&mut self, signature: &syn::Signature) {
        if signature.ident.to_string().starts_with("Java_") {
            self.natives.push(signature.clone());
        }
    }
}

impl Sources {
    fn read() -> Sources {
        let mut sources = Sources::default();
        for folder in ["src", "../hotspot/src", "../bytecode/src/hooks"] {
            for entry in walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)) {
                let path = entry.unwrap().into_path();
                if path.extension().is_some_and(|extension| extension == "rs") {
                    sources.visit_file(&syn::parse_file(&std::fs::read_to_string(path).unwrap()).unwrap());
                }
            }
        }
        sources
    }

    /// The value of a literal or of a constant.
    fn string(&self, expr: &syn::Expr) -> String {
        let syn::Expr::Path(constant) = expr else { return literal(expr).expect("a literal or a constant") };
        let values = &self.strings[&last_name(&constant.path)];
        assert_eq!(values.len(), 1, "constants of one name differ: {values:?}");
        values.first().unwrap().clone()
    }
}

/// The type as which JNI passes it.
fn java_type(ty: &syn::Type) -> JavaType {
    match ty {
        syn::Type::Ptr(_) | syn::Type::Reference(_) => JavaType::Long,
        syn::Type::Path(ty) => match &*last_name(&ty.path) {
            "bool" => JavaType::Boolean,
            "u16" => JavaType::Char,
            "i32" => JavaType::Int,
            "i64" | "u64" => JavaType::Long,
            "Object" => JavaType::Object,
            other => panic!("JNI passes no {other}"),
        },
        _ => panic!("JNI passes no such type"),
    }
}

fn java_signature(function: &syn::Signature) -> Signature {
    let name = &function.ident;
    assert!(function.unsafety.is_some(), "{name} trusts its arguments, so it must be unsafe");
    let mut types = function.inputs.iter().map(|input| match input {
        syn::FnArg::Typed(param) => &*param.ty,
        syn::FnArg::Receiver(_) => panic!("{name} is a method"),
    });
    assert!(matches!(types.next(), Some(syn::Type::Path(ty)) if ty.path.is_ident("Env")), "{name} lacks its Env");
    assert_eq!(types.next().map(java_type), Some(JavaType::Object), "{name} lacks its receiver or its class");
    let result = match &function.output {
        syn::ReturnType::Default => None,
        syn::ReturnType::Type(_, ty) => Some(java_type(ty)),
    };
    Signature { params: types.map(java_type).collect(), result }
}

#[test]
fn native_methods_and_their_functions_have_the_same_signatures() {
    let mut in_java = BTreeMap::new();
    for (class, method) in helper_members().into_iter().filter(|(_, member)| member.flags & NATIVE != 0) {
        let symbol = format!("Java_{}_{}", class.replace('/', "_").replace('$', "_00024"), method.name);
        let earlier = in_java.insert(symbol, Signature::parse(&method.descriptor).unwrap());
        assert!(earlier.is_none(), "{class}.{} is overloaded", method.name);
    }
    let natives = Sources::read().natives;
    let in_rust: BTreeMap<_, _> =
        natives.iter().map(|function| (function.ident.to_string(), java_signature(function))).collect();
    assert!(!in_rust.is_empty());
    assert_eq!(in_rust, in_java);
}

#[test]
fn the_helpers_have_each_member_that_rust_names() {
    let members = helper_members();
    let sources = Sources::read();
    let mut checked = 0;
    for (args, is_static) in &sources.known {
        let [class, name, descriptor] = [0, 1, 2].map(|index| sources.string(&args[index]));
        if !class.contains("/Sunda") {
            continue;
        }
        let is_it = |(holder, member): &&(&str, Declaration)| {
            *holder == class && *member.name == *name && *member.descriptor == *descriptor
        };
        let (_, member) = members.iter().find(is_it).unwrap_or_else(|| panic!("{class} lacks {name} {descriptor}"));
        assert_eq!(member.flags & STATIC != 0, *is_static, "whether {class}.{name} is static");
        checked += 1;
    }
    assert!(checked > 0);
}

#[test]
fn the_hook_has_what_the_patch_calls() {
    let members = helper_members();
    let replaced = REPLACEMENTS.iter().map(|replacement| replacement.descriptor);
    for descriptor in REDIRECTS.iter().map(|redirect| redirect.descriptor).chain(replaced).chain([HOOK.watch]) {
        let is_it = |(class, member): &(&str, Declaration)| {
            *class == HOOK.class && *member.descriptor == *descriptor && member.flags & STATIC != 0
        };
        assert!(members.iter().any(is_it), "{descriptor}");
    }
    assert!(sunda_helpers::CLASSES.iter().any(|(name, _)| *name == HOOK.marker));
}
