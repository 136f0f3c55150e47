//! Stack slots, where unoptimized code keeps its variables.

use super::{Opcode, Unit, Value};

type Visit<'a> = &'a mut dyn FnMut(&Unit);

unsafe extern "C" {
    fn ArgvecIsPromotable(slot: Value) -> bool;
    fn ArgvecPromoteSlots(unit: &Unit);
    #[expect(improper_ctypes, reason = "C++ only hands the closure back")]
    fn ArgvecWithCopy(unit: &Unit, call: extern "C" fn(&mut Visit, &Unit), visit: &mut Visit);
}

impl Unit {
    /// Whether a variable lives in a stack slot that is only loaded and stored.
    pub fn has_promotable_slots(&self) -> bool {
        let mut entry = self.blocks().take(1).flat_map(|block| block.instructions());
        entry.any(|slot| slot.is(Opcode::LLVMAlloca) && unsafe { ArgvecIsPromotable(slot) })
    }

    /// Turns those slots into SSA values. The blocks and loops stay as they are.
    pub fn promote_slots(&self) {
        unsafe { ArgvecPromoteSlots(self) }
    }

    /// Runs `visit` on a copy of the function, which is then deleted.
    pub fn with_copy(&self, mut visit: Visit) {
        extern "C" fn call(visit: &mut Visit, copy: &Unit) {
            visit(copy);
        }
        unsafe { ArgvecWithCopy(self, call, &mut visit) }
    }
}
