// The pieces of one integer become one store, before LLVM's vectorizer makes lanes of them.
// RUN: clang -O2 --target=x86_64-linux-gnu -march=x86-64-v3 -fpass-plugin=%plugin -S -emit-llvm %s -o - | FileCheck %s
// RUN: clang -O2 --target=aarch64-linux-gnu -fpass-plugin=%plugin -S -emit-llvm %s -o - | FileCheck %s
// RUN: %remarks-x86 %s 2>&1 | FileCheck %s --check-prefix=REMARK --implicit-check-not=rewritten:

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long u64;

// CHECK-LABEL: @beside_a_word(
// CHECK: [[SWAPPED:%.*]] = {{.*}}@llvm.bswap.i64(i64 %1)
// CHECK-NEXT: store i64 [[SWAPPED]], ptr %0, align 1
// CHECK-NEXT: ret
// REMARK: rewritten: 8 pieces of one integer, the highest first
void beside_a_word(u8 *p, u64 x) {
  __builtin_memcpy(p + 16, &x, 8);
  for (int k = 0; k < 8; k++) p[7 - k] = x >> 8 * k;
}

// CHECK-LABEL: @high_half_in_any_order(
// CHECK-NEXT: lshr i64 %1, 32
// CHECK-NEXT: trunc
// CHECK-NEXT: @llvm.bswap.i32
// CHECK-NEXT: store i32
// CHECK-NEXT: ret
// REMARK: rewritten: 4 pieces of one integer, the highest first
void high_half_in_any_order(u8 *p, long x) { p[1] = x >> 48, p[3] = x >> 32, p[0] = x >> 56, p[2] = x >> 40; }

// CHECK-LABEL: @halves(
// CHECK-NEXT: @llvm.fshl.i64(i64 %1, i64 %1, i64 32)
// CHECK-NEXT: store i64 {{.*}} align 4
// REMARK: rewritten: 2 pieces of one integer, the highest first
void halves(u32 *p, u64 x) { p[0] = x >> 32, p[1] = x; }

// CHECK-LABEL: @quarters(
// CHECK: <i32 3, i32 2, i32 1, i32 0>
// CHECK-NEXT: store <4 x i16>
// REMARK: rewritten: 4 pieces of one integer, the highest first
void quarters(u16 *p, u64 x) { p[0] = x >> 48, p[1] = x >> 32, p[2] = x >> 16, p[3] = x; }

// No byte is stored that the original does not store.
// CHECK-LABEL: @three_bytes(
// CHECK-DAG: store i16
// CHECK-DAG: store i8
// CHECK: ret
// REMARK: rewritten: 2 pieces of one integer, the lowest first
void three_bytes(u8 *p, u32 x) { p[0] = x, p[1] = x >> 8, p[2] = x >> 16; }

// Near misses.
void bits_left_out(u8 *p, u32 x) { p[0] = x >> 9, p[1] = x; }
void two_integers(u8 *p, u32 x, u32 y) { p[0] = x >> 8, p[1] = y; }
void a_gap(u8 *p, u32 x) { p[0] = x >> 8, p[2] = x; }
void copies_of_the_sign(u8 *p, int x) { p[0] = x >> 28, p[1] = x >> 20; }
void a_mask(u8 *p, u32 x) { p[0] = (x & 0x7f00) >> 8, p[1] = x; }
void a_store_between(u8 *p, u8 *other, u32 x) { p[0] = x >> 8, *other = 0, p[1] = x; }
void a_device(volatile u8 *p, u32 x) { p[0] = x >> 8, p[1] = x; }
