//! HotSpot's own counts of a method's branches and receivers. Its interpreter and its first compiler keep them in a
//! `MethodData`, as one entry for each branch, call and cast, in the order of the bytecode.
//!
//! An entry is a header, which has a tag and the bytecode's index, and some words. The sizes of some entries differ from
//! JVM to JVM, so each is found by its header. A word that only looks like one gives wrong counts, and nothing worse:
//! all is read from a copy, and no word of it is followed as an address.

use super::Thread;
use super::methods::{MethodKey, Methods};
use super::structs::{Checked, Structs, peek};
use rustc_hash::FxHashMap;
use sunda_bytecode::{Code, Instruction};
use sunda_front::Profile;

/// The words of a call's or a cast's entry among which its classes are, with the usual two rows.
const RECEIVER_WORDS: usize = 6;

#[derive(Clone, Copy)]
pub(crate) struct Profiles {
    methods: Methods,
    /// Offsets in `Method` and `MethodData`.
    method_data: u64,
    size: u64,
    first_entry: u64,
    tags: Tags,
}

#[derive(Clone, Copy)]
struct Tags {
    /// Its words are the count of the jump, a displacement, and the count of the other way.
    branch: u8,
    /// Its words are their own number, and then a count and a displacement for the default and for each case.
    switch: u8,
    with_receivers: [u8; 3],
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Counts {
    pub profile: Profile,
    /// By bytecode: words of which some are the addresses of classes, which may have been unloaded.
    pub receivers: FxHashMap<u32, Vec<u64>>,
}

impl Profiles {
    pub(super) fn find(structs: &Structs, methods: Methods) -> Checked<Profiles> {
        let header = |name| structs.field("DataLayout", &format!("_header._struct.{name}"));
        if [header("_tag")?, header("_bci")?, structs.field("DataLayout", "_cells[0]")?] != [0, 2, 8] {
            return Err("the JVM's profiles are not as Sunda expects".into());
        }
        let tag = |name| structs.constant(&format!("DataLayout::{name}_data_tag")).map(|tag| tag as u8);
        Ok(Profiles {
            methods,
            method_data: structs.field("Method", "_method_data")?,
            size: structs.field("MethodData", "_data_size")?,
            first_entry: structs.field("MethodData", "_data[0]")?,
            tags: Tags {
                branch: tag("branch")?,
                switch: tag("multi_branch")?,
                with_receivers: [tag("receiver_type")?, tag("virtual_call")?, tag("virtual_call_type")?],
            },
        })
    }

    /// All its entries as they are now. A method that is not yet warm has none.
    pub fn words(&self, thread: Thread, method: MethodKey) -> Vec<u64> {
        // SAFETY: the VM's tables give these fields, and the size is that of the entries in bytes.
        let copy = |address: u64| unsafe {
            let data = peek::<u64>(address + self.method_data);
            let size = if data == 0 { 0 } else { peek::<u32>(data + self.size) };
            (0..u64::from(size / 8)).map(|index| peek(data + self.first_entry + 8 * index)).collect()
        };
        self.methods.with_address(thread, method, copy).unwrap_or_default()
    }

    pub fn counts(&self, thread: Thread, method: MethodKey, code: &Code) -> Option<Counts> {
        Some(self.words(thread, method))
            .filter(|words| !words.is_empty())
            .and_then(|words| self.tags.read(&words, code))
    }
}

impl Tags {
    /// `None` if the entries do not fit the code.
    fn read(self, mut words: &[u64], code: &Code) -> Option<Counts> {
        let mut counts = Counts::default();
        let count = |word: u64| u32::try_from(word).unwrap_or(u32::MAX);
        for (bci, instruction) in &code.instructions {
            let mut skip_to = |tags: &[u8]| {
                let is_header = |&word: &u64| tags.contains(&(word as u8)) && u32::from((word >> 16) as u16) == *bci;
                words = &words[words.iter().position(is_header)? + 1..];
                Some(words)
            };
            match instruction {
                Instruction::If(..) => {
                    let [taken, _, not_taken] = *skip_to(&[self.branch])?.first_chunk()?;
                    counts.profile.branches.insert(*bci, vec![count(taken), count(not_taken)]);
                }
                Instruction::Switch { .. } => {
                    let (length, rest) = skip_to(&[self.switch])?.split_first()?;
                    let mut each = Vec::from_iter(rest.get(..*length as usize)?.iter().step_by(2).copied().map(count));
                    // The default is the last successor.
                    each.rotate_left(1.min(*length as usize));
                    counts.profile.branches.insert(*bci, each);
                }
                Instruction::Invoke(..)
                | Instruction::CheckCast(_)
                | Instruction::InstanceOf(_)
                | Instruction::ArrayStore(_) => {
                    let entry =
                        skip_to(&self.with_receivers).map(|rest| rest.iter().take(RECEIVER_WORDS).copied().collect());
                    counts.receivers.extend(entry.map(|entry| (*bci, entry)));
                }
                _ => {}
            }
        }
        Some(counts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TAGS: Tags = Tags { branch: 7, switch: 8, with_receivers: [4, 5, 11] };

    fn header(tag: u64, bci: u64) -> u64 {
        tag | bci << 16
    }

    #[test]
    fn entries_are_found_by_their_headers() {
        // aload_0, instanceof, ifeq 8, return; and at 8: iload_1, a lookupswitch with one case, return, return.
        let switch = [171, 0, 0, 0, 0, 0, 19, 0, 0, 0, 1, 0, 0, 0, 5, 0, 0, 0, 20];
        let code = Code::decode(&[&[42, 193, 0, 1, 153, 0, 4, 177, 27][..], &switch, &[177, 177]].concat(), 2, vec![])
            .unwrap();
        let cast = [header(4, 1), 0, 0x7000, 90, 0, 0, 0];
        let words = [&cast[..], &[header(7, 4), 300, 32, 0], &[header(8, 9), 4, 100, 48, 200, 48]].concat();
        let counts = TAGS.read(&words, &code).unwrap();
        assert_eq!(counts.profile.branches, FxHashMap::from_iter([(4, vec![300, 0]), (9, vec![200, 100])]));
        assert_eq!(counts.receivers[&1], cast[1..]);
        for cut in 0..words.len() {
            assert_eq!(TAGS.read(&words[..cut], &code), None);
        }
    }
}
