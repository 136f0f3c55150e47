//! Writes a function as a compiler's front end would: every variable in a stack slot, and plain branches.

use std::fmt::Write;

/// A typed operand.
#[derive(Clone)]
pub struct Val {
    pub ty: &'static str,
    pub text: String,
}

/// A variable, or any other typed address.
#[derive(Clone)]
pub struct Place {
    pub ty: &'static str,
    pub address: String,
}

#[derive(Default)]
pub struct Writer {
    /// What every load and store ends in.
    pub alignment: &'static str,
    /// The fast-math flags of every float operation.
    pub flags: &'static str,
    slots: String,
    code: String,
    names: usize,
}

pub fn is_float(ty: &str) -> bool {
    matches!(ty, "float" | "double")
}

pub fn bytes(ty: &str) -> usize {
    match ty {
        "i1" | "i8" => 1,
        "i16" => 2,
        "i32" | "float" => 4,
        _ => 8,
    }
}

pub fn val(ty: &'static str, text: impl ToString) -> Val {
    Val { ty, text: text.to_string() }
}

/// About 0.1: a float whose products need rounding.
pub fn tenth(ty: &'static str) -> Val {
    val(ty, if ty == "float" { "0x3FB99999A0000000" } else { "0.1" })
}

/// A small whole number of any type.
pub fn number(ty: &'static str, value: i64) -> Val {
    val(ty, if is_float(ty) { format!("{value}.0") } else { value.to_string() })
}

impl Writer {
    pub fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        writeln!(self.code, "  {}", text.as_ref()).unwrap();
    }

    pub fn label(&mut self, name: &str) {
        writeln!(self.code, "{name}:").unwrap();
    }

    pub fn op(&mut self, ty: &'static str, text: String) -> Val {
        let name = format!("%{}", self.name());
        self.line(format!("{name} = {text}"));
        val(ty, name)
    }

    pub fn binary(&mut self, op: &str, left: &Val, right: &Val) -> Val {
        let ty = if op.contains("cmp") { "i1" } else { left.ty };
        let (name, predicate) = op.split_once(' ').unwrap_or((op, ""));
        let flags = if is_float(left.ty) { self.flags } else { "" };
        self.op(ty, format!("{name} {flags} {predicate} {} {}, {}", left.ty, left.text, right.text))
    }

    /// `add`, `sub` or `mul`, for integers and floats alike.
    pub fn arithmetic(&mut self, op: &str, left: &Val, right: &Val) -> Val {
        self.binary(&format!("{}{op}", if is_float(left.ty) { "f" } else { "" }), left, right)
    }

    pub fn cast(&mut self, op: &str, value: &Val, to: &'static str) -> Val {
        if value.ty == to { value.clone() } else { self.op(to, format!("{op} {} {} to {to}", value.ty, value.text)) }
    }

    pub fn call(&mut self, intrinsic: &str, arguments: &[&Val]) -> Val {
        let list: Vec<String> = arguments.iter().map(|argument| format!("{} {}", argument.ty, argument.text)).collect();
        self.op(arguments[0].ty, format!("call {} @llvm.{intrinsic}({})", arguments[0].ty, list.join(", ")))
    }

    pub fn select(&mut self, condition: &Val, yes: &Val, no: &Val) -> Val {
        self.op(yes.ty, format!("select i1 {}, {} {}, {} {}", condition.text, yes.ty, yes.text, no.ty, no.text))
    }

    pub fn not(&mut self, condition: &Val) -> Val {
        self.binary("xor", condition, &val("i1", "true"))
    }

    /// The `ty` that lies `index` times `unit` after `base`.
    pub fn element(&mut self, ty: &'static str, base: &str, unit: &str, index: &Val) -> Place {
        Place {
            ty,
            address: self.op("ptr", format!("getelementptr inbounds {unit}, ptr {base}, i64 {}", index.text)).text,
        }
    }

    pub fn get(&mut self, place: &Place) -> Val {
        self.op(place.ty, format!("load {}, ptr {}{}", place.ty, place.address, self.alignment))
    }

    pub fn set(&mut self, place: &Place, value: &Val) {
        self.line(format!("store {} {}, ptr {}{}", value.ty, value.text, place.address, self.alignment));
    }

    pub fn var(&mut self, value: &Val) -> Place {
        let place = Place { ty: value.ty, address: format!("%{}", self.name()) };
        writeln!(self.slots, "  {} = alloca {}", place.address, value.ty).unwrap();
        self.set(&place, value);
        place
    }

    /// Jumps to `target` if `condition` holds.
    pub fn leave_if(&mut self, condition: &Val, target: &str) {
        let next = self.name();
        self.line(format!("br i1 {}, label %{target}, label %{next}", condition.text));
        self.label(&next);
    }

    pub fn either(&mut self, condition: &Val, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        let (yes, end) = (self.name(), self.name());
        self.leave_if(condition, &yes);
        otherwise(self);
        self.line(format!("br label %{end}"));
        self.label(&yes);
        then(self);
        self.line(format!("br label %{end}"));
        self.label(&end);
    }

    pub fn when(&mut self, condition: &Val, then: impl FnOnce(&mut Self)) {
        self.either(condition, then, |_| {});
    }

    pub fn finish(self, signature: &str) -> String {
        format!("define {signature} {{\nentry:\n{}{}}}\n", self.slots, self.code)
    }
}
