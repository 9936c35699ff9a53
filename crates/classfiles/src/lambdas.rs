//! Makes the class of a lambda, as the JDK's metafactory would.
//!
//! The class has a field for each captured value, and one method, which passes those and its own parameters on. It
//! shares the constant pool of the class that makes the lambda, and names each of its fields by its position.

use crate::ClassFiles;
use crate::classes::{Class, OBJECT, access};
use sunda_bytecode::{Body, Constant, Declaration, Instruction, Signature};
use sunda_front::Vm;
use sunda_ir::{ClassId, JavaType, Kind, MethodId};

const ILOAD: u8 = 21;
const ALOAD_0: u8 = 42;
const IRETURN: u8 = 172;
const RETURN: u8 = 177;
const GETFIELD: u8 = 180;
const INVOKEVIRTUAL: u8 = 182;
const INVOKESTATIC: u8 = 184;

/// The kinds of a method handle.
const REF_INVOKE_STATIC: u8 = 6;
const REF_NEW: u8 = 8;

/// The opcode for a type, from that for an int.
fn typed(opcode: u8, ty: JavaType) -> u8 {
    let kinds = [Kind::I32, Kind::I64, Kind::F32, Kind::F64];
    opcode + kinds.iter().position(|&kind| kind == ty.kind()).unwrap_or(kinds.len()) as u8
}

/// A descriptor of the type.
pub(crate) fn descriptor(ty: JavaType) -> &'static str {
    ["Z", "B", "C", "S", "I", "J", "F", "D", "Ljava/lang/Object;"][ty as usize]
}

fn kinds(types: impl IntoIterator<Item = JavaType>) -> Vec<Kind> {
    types.into_iter().map(JavaType::kind).collect()
}

impl ClassFiles {
    /// For the `invokedynamic` at this bytecode. There is none for a constructor, or if values would need converting.
    pub(crate) fn lambda_class(&mut self, host: MethodId, bci: u32, captured: &[JavaType]) -> Option<ClassId> {
        let name = format!("{}$$Lambda{bci}", self.method_name(host));
        if let Some(known) = self.classes.iter().position(|class| *class.name == name) {
            return Some(ClassId(known as u32));
        }
        let info = self.method(host);
        let pool = info.pool;
        let Instruction::InvokeDynamic(index) = *info.code.ok()?.at(bci) else { return None };
        let Constant::InvokeDynamic { name_and_type, .. } = *pool.get(index) else { return None };
        let (method_name, factory) = pool.name_and_type(name_and_type).ok()?;
        let constants = self.bootstrap(host, index);
        let Constant::MethodType(erased) = *pool.get(constants[1]) else { return None };
        let Constant::MethodHandle { kind, member } = *pool.get(constants[2]) else { return None };

        let method_descriptor = pool.utf8(erased).ok()?;
        let own = Signature::parse(method_descriptor).ok()?;
        let target = Signature::parse(pool.member(member).ok()?.descriptor).ok()?;
        let receiver = if kind == REF_INVOKE_STATIC { None } else { Some(JavaType::Object) };
        let given = kinds(captured.iter().chain(&own.params).copied());
        let taken = kinds(receiver.into_iter().chain(target.params));
        if kind == REF_NEW || given != taken || kinds(own.result) != kinds(target.result) {
            return None;
        }

        let invoke = if kind == REF_INVOKE_STATIC { INVOKESTATIC } else { INVOKEVIRTUAL };
        let method = Declaration {
            name: method_name.into(),
            descriptor: method_descriptor.into(),
            body: Some(forwarding_body(captured.len(), &own, invoke, member)),
            ..Declaration::default()
        };
        let field = |&ty: &JavaType| Declaration { descriptor: descriptor(ty).into(), ..Declaration::default() };
        let interface = factory.split_once(")L")?.1.trim_end_matches(';');
        let class = Class {
            name: name.into(),
            flags: access::FINAL,
            is_lambda: true,
            pool: pool.clone(),
            parent: self.load(OBJECT),
            interfaces: vec![self.load(interface)?],
            fields: captured.iter().map(field).collect(),
            methods: vec![method],
            bootstraps: Vec::new(),
        };
        Some(self.define(class))
    }
}

fn forwarding_body(fields: usize, own: &Signature, invoke: u8, target: u16) -> Body {
    let mut bytecode = Vec::new();
    for position in 0..fields {
        bytecode.extend([ALOAD_0, GETFIELD, 0, position as u8]);
    }
    let mut local = 1;
    for &ty in &own.params {
        bytecode.extend([typed(ILOAD, ty), local]);
        local += 1 + u8::from(ty.is_wide());
    }
    bytecode.push(invoke);
    bytecode.extend(target.to_be_bytes());
    bytecode.push(own.result.map_or(RETURN, |ty| typed(IRETURN, ty)));
    Body::new(bytecode, local.into())
}
