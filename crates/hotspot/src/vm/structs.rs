//! The tables in which HotSpot describes its own C++ types for its debugger, and its flags.

use rustc_hash::FxHashMap;
use std::ffi::{CStr, CString, c_char};

/// Why Sunda cannot vouch for this VM.
pub type Checked<T> = Result<T, String>;

/// # Safety
/// There must be a `T` at the address.
pub(crate) unsafe fn peek<T: Copy>(address: u64) -> T {
    // SAFETY: the caller vouches for it.
    unsafe { (address as *const T).read_unaligned() }
}

/// # Safety
/// There must be a pointer at the address, which is null or leads to a string that is never freed.
pub(super) unsafe fn text_at(address: u64) -> Option<&'static str> {
    // SAFETY: the caller vouches for it.
    unsafe { peek::<*const c_char>(address).as_ref().and_then(|first| CStr::from_ptr(first).to_str().ok()) }
}

/// A symbol of a library that is loaded already.
pub(crate) fn symbol(library: &CStr, name: &str) -> Option<u64> {
    let name = CString::new(name).ok()?;
    // SAFETY: both are strings, and nothing is loaded.
    let address = unsafe {
        let library = libc::dlopen(library.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        if library.is_null() { library } else { libc::dlsym(library, name.as_ptr()) }
    };
    (!address.is_null()).then_some(address as u64)
}

fn exported(name: &str) -> Checked<u64> {
    let address = symbol(c"libjvm.so", &format!("gHotSpotVM{name}")).ok_or("the JVM is not HotSpot")?;
    // SAFETY: each of these symbols is a word.
    Ok(unsafe { peek(address) })
}

/// The addresses of a table's rows, up to the one that has no name.
fn rows(table: &str, name: &str) -> Checked<impl Iterator<Item = (&'static str, u64)>> {
    let first = exported(&format!("{table}s"))?;
    let stride = exported(&format!("{table}EntryArrayStride"))?;
    let name = exported(&format!("{table}Entry{name}Offset"))?;
    // SAFETY: the VM says that the rows are so.
    Ok((first..).step_by(stride as usize).map_while(move |row| Some((unsafe { text_at(row + name) }?, row))))
}

pub(crate) struct Structs {
    /// The offset of a field, or the address of a static one.
    fields: FxHashMap<(&'static str, &'static str), u64>,
    constants: FxHashMap<&'static str, i32>,
    sizes: FxHashMap<&'static str, u64>,
    flags: FxHashMap<&'static str, u64>,
}

impl Structs {
    pub fn read() -> Checked<Structs> {
        let column = |name| exported(&format!("StructEntry{name}Offset"));
        let [name, is_static, offset, address] =
            [column("FieldName")?, column("IsStatic")?, column("Offset")?, column("Address")?];
        let value = exported("IntConstantEntryValueOffset")?;
        let size = exported("TypeEntrySizeOffset")?;
        let fields = rows("Struct", "TypeName")?;
        let constants = rows("IntConstant", "Name")?;
        let types = rows("Type", "TypeName")?;
        // SAFETY: the VM says that its rows and flags are so.
        unsafe {
            let field = |(ty, row): (&'static str, u64)| {
                Some((
                    (ty, text_at(row + name)?),
                    peek(row + if peek::<i32>(row + is_static) != 0 { address } else { offset }),
                ))
            };
            let constants = constants.map(|(name, row)| (name, peek(row + value))).collect();
            let sizes = types.map(|(name, row)| (name, peek(row + size))).collect();
            let mut this =
                Structs { fields: fields.filter_map(field).collect(), constants, sizes, flags: FxHashMap::default() };
            let size = this.size("JVMFlag")?;
            let [first, count] =
                [this.field("JVMFlag", "flags")?, this.field("JVMFlag", "numFlags")?].map(|at| peek::<u64>(at));
            let name = this.field("JVMFlag", "_name")?;
            let address = this.field("JVMFlag", "_addr")?;
            let flags = (0..count).map(|index| first + index * size);
            this.flags = flags.filter_map(|flag| Some((text_at(flag + name)?, peek(flag + address)))).collect();
            Ok(this)
        }
    }

    pub fn field(&self, ty: &str, name: &str) -> Checked<u64> {
        self.fields.get(&(ty, name)).copied().ok_or_else(|| format!("the JVM does not export {ty}::{name}"))
    }

    pub fn constant(&self, name: &str) -> Checked<i32> {
        self.constants.get(name).copied().ok_or_else(|| format!("the JVM does not export {name}"))
    }

    /// In bytes.
    pub fn size(&self, ty: &str) -> Checked<u64> {
        self.sizes.get(ty).copied().ok_or_else(|| format!("the JVM does not export {ty}"))
    }

    pub fn has_flag(&self, flag: &str) -> bool {
        self.flags.contains_key(flag)
    }

    /// Whether a flag that is a string has been set.
    pub fn has_text(&self, flag: &str) -> bool {
        // SAFETY: such a flag is a pointer.
        self.flags.get(flag).is_some_and(|&address| unsafe { peek::<u64>(address) } != 0)
    }

    /// A flag that is a small number.
    pub fn number(&self, flag: &str) -> Option<u32> {
        // SAFETY: such a flag has at least four bytes.
        self.flags.get(flag).map(|&address| unsafe { peek(address) })
    }

    /// A boolean flag. One that this VM lacks is off.
    pub fn is_on(&self, flag: &str) -> bool {
        // SAFETY: a flag has at least a byte.
        self.flags.get(flag).is_some_and(|&address| unsafe { peek::<u8>(address) } != 0)
    }
}
