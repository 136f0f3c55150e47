//! Stack slots, where unoptimized code keeps its variables.

use super::ffi::{self, Callback};
use super::{Opcode, Unit, Value};

unsafe extern "C" {
    fn ArgvecIsPromotable(slot: Value) -> bool;
    fn ArgvecPromoteSlots(unit: &Unit);
    fn ArgvecWithCopy(unit: &Unit, visit: Callback);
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
    pub fn with_copy<T>(&self, visit: impl FnOnce(&Unit) -> T) -> T {
        ffi::call_back(|callback| unsafe { ArgvecWithCopy(self, callback) }, |copy| visit(unsafe { &*copy.cast() }))
    }
}
