//! What memory an instruction touches, and which routines outside a module may be called.

use crate::llvm::harness::{self, Symbol};
use crate::llvm::{Opcode, Type, Value};

/// The C library's pure math routines, without the suffix that names their precision.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1 \
    fabs fdim floor fma fmax fmin fmod hypot ilogb ldexp llrint llround log log10 log1p log2 logb lrint lround \
    nearbyint nextafter pow remainder rint round roundeven scalbn sin sinh sqrt tan tanh tgamma trunc cabs carg";

/// One stretch of memory that an instruction touches.
pub struct Access {
    pub address: Value,
    /// What is loaded or stored, or a byte.
    pub ty: Type,
    /// The number of bytes, where a memory routine is called.
    pub length: Option<Value>,
    pub alignment: u32,
    pub writes: bool,
}

/// Whether each pointer argument of a memory routine is written.
fn memory_routine(name: &str) -> Option<&'static [bool]> {
    match name.strip_prefix("llvm.").map_or(name, |rest| rest.split('.').next().unwrap_or(rest)) {
        "memcpy" | "memmove" => Some(&[true, false]),
        "memset" => Some(&[true]),
        "memcmp" | "bcmp" => Some(&[false, false]),
        _ => None,
    }
}

/// Whether `name` is a math routine of the C library.
pub fn is_math(name: &str) -> bool {
    let stem = name.strip_suffix(['f', 'l']);
    MATH.split(' ').any(|routine| routine == name || Some(routine) == stem)
}

/// Whether a function that the module only declares may be called.
pub fn is_harmless(name: &str) -> bool {
    name.starts_with("llvm.") || memory_routine(name).is_some() || is_math(name)
}

/// What `instruction` touches.
pub fn accesses(instruction: Value) -> Vec<Access> {
    let plain = |address, value: Value, writes| {
        let (address, ty) = (instruction.operand(address), value.ty());
        vec![Access { address, ty, length: None, alignment: instruction.alignment(), writes }]
    };
    let routine = || {
        let (callee, arguments) = harness::called(instruction)?;
        let written = memory_routine(&Symbol::of(callee).filter(|callee| !callee.is_defined())?.name())?;
        let length = *arguments.get(2).filter(|length| length.ty().is_int())?;
        let ty = length.ty().int(8);
        let access = |(&writes, address)| Access { address, ty, length: Some(length), alignment: 1, writes };
        Some(written.iter().zip(arguments).map(access).collect())
    };
    let mut all = match instruction.opcode() {
        Some(Opcode::LLVMLoad) => plain(0, instruction, false),
        Some(Opcode::LLVMStore) => plain(1, instruction.operand(0), true),
        Some(Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg) => plain(0, instruction.operand(1), true),
        _ => routine().unwrap_or_default(),
    };
    all.retain(|access| access.address.ty().is_pointer());
    all
}
