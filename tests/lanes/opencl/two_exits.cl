#pragma OPENCL FP_CONTRACT OFF
uint reverse_bytes_uint(uint x) { return as_uint(as_uchar4(x).s3210); }
ulong reverse_bytes_ulong(ulong x) { return as_ulong(as_uchar8(x).s76543210); }
ulong reverse_in_bytes(ulong x) {
  x = (x & 0x5555555555555555UL) << 1 | (x >> 1 & 0x5555555555555555UL);
  x = (x & 0x3333333333333333UL) << 2 | (x >> 2 & 0x3333333333333333UL);
  return (x & 0x0F0F0F0F0F0F0F0FUL) << 4 | (x >> 4 & 0x0F0F0F0F0F0F0F0FUL);
}
#ifdef TWO_VECTORS
__attribute__((intel_reqd_sub_group_size(TWO_VECTORS)))
#endif
kernel void sunda(global uchar *launch, global uchar *image, global uchar *marks, global uchar *owners, global uchar *values, global uchar *flags, global uchar *records, global uchar *scratch) {
  ulong x0 = 0;
  uint x1 = 0;
  uint x2 = 0;
  uint x3 = 0;
  uint x4 = 0;
  uint x5 = 0;
  uint x6 = 0;
  uint x9 = 0;
  uint x10 = 0;
  uint x12 = 0;
  uint x13 = 0;
  uint x14 = 0;
  uint x16 = 0;
  bool x18 = 0;
  ulong x19 = 0;
  ulong x20 = 0;
  ulong x22 = 0;
  uint x23 = 0;
  ulong x24 = 0;
  uint x25 = 0;
  ulong x26 = 0;
  ulong x27 = 0;
  ulong x28 = 0;
  uint x29 = 0;
  ulong x30 = 0;
  ulong x31 = 0;
  ulong x32 = 0;
  ulong x33 = 0;
  ulong x34 = 0;
  uint x35 = 0;
  uint x36 = 0;
  uint x37 = 0;
  uint x39 = 0;
  uint x40 = 0;
  uint x41 = 0;
  bool x43 = 0;
  uint x45 = 0;
  uint x47 = 0;
  bool x49 = 0;
  uint x50 = 0;
  uint x51 = 0;
  uint x52 = 0;
  uint x53 = 0;
  uint x54 = 0;
  ulong x55 = 0;
  ulong x56 = 0;
  ulong x57 = 0;
  uint x60 = 0;
  uint x61 = 0;
  bool x62 = 0;
  bool x63 = 0;
  bool x64 = 0;
  uint x65 = 0;
  uint x66 = 0;
  uint x67 = 0;
  uint x68 = 0;
block0:
  x0 = (ulong)launch;
  x1 = (uint)get_global_id(0);
  x2 = *((global uint *)(x0 + 2168));
  x3 = *((global uint *)(x0 + 2124));
  x4 = *((global uint *)(x0 + 2116));
  x5 = *((global uint *)(x0 + 2144));
  x6 = x5 + x1;
  x9 = x6 >> 0x0U;
  x10 = 0x1U << 0x0U;
  x12 = x10 - 0x1U;
  x13 = x6 + x3;
  x14 = x6 & x12;
  x16 = x13 * 0x9e3779b1U;
  x18 = x9 < x2;
  x19 = *((global ulong *)(x0 + 2136));
  x20 = (ulong)as_int(x6);
  x22 = x20 * 0x7f4a7c1500000000UL;
  x24 = x19 + x22;
  goto block1;
block1:
  if (x18) goto block2; else goto block3;
block3:
  return;
block2:
  x25 = x9;
  goto block4;
block4:
  x26 = *((global ulong *)(x0 + 2176));
  x27 = (ulong)image;
  x28 = x27 + x26;
  x29 = *((global uint *)(x28 + 12));
  x30 = (ulong)as_int(x25);
  x31 = (ulong)as_int(x29);
  x32 = x30 - x31;
  x33 = (ulong)image;
  x34 = x33 + x26;
  x35 = as_int(*((global uint *)(x34 + 16) + x32));
  x36 = x35;
  x37 = x36;
  x39 = 0x0U;
  x40 = x37;
  x41 = x39;
  goto block5;
block5:
  x43 = as_int(0x9U) < as_int(x40);
  x45 = as_int(x40) >> 0x1U;
  x47 = x41 + 0x1U;
  x49 = as_int(0x9U) <= as_int(x47);
  x63 = !x49;
  x64 = x43 & x63;
  x65 = x52;
  x66 = x53;
  x67 = x40;
  x68 = x41;
  x52 = x45;
  x53 = x47;
  x40 = x52;
  x41 = x53;
  if (x64) goto block5; else goto block14;
block14:
  x52 = x65;
  x53 = x66;
  x40 = x67;
  x41 = x68;
  if (x43) goto block8; else goto block7;
block7:
  x54 = x41;
  x51 = x54;
  goto block10;
block8:
  x50 = x45;
  x51 = x50;
  goto block10;
block10:
  x55 = (ulong)as_int(x9);
  x56 = (ulong)values;
  x57 = (ulong)flags;
  *((global uint *)(x56 + 0) + x55) = (uint)x51;
  *((global uchar *)(x57 + 0) + x55) = (uchar)0x1U;
  goto block11;
block11:
  x60 = x25 + 0x1U;
  x61 = *((global uint *)(x0 + 2168));
  x62 = as_int(x60) < as_int(x61);
  return;
}
