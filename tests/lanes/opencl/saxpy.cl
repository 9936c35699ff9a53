#pragma OPENCL FP_CONTRACT OFF
uint reverse_bytes_uint(uint x) { return as_uint(as_uchar4(x).s3210); }
ulong reverse_bytes_ulong(ulong x) { return as_ulong(as_uchar8(x).s76543210); }
ulong reverse_in_bytes(ulong x) {
  x = (x & 0x5555555555555555UL) << 1 | (x >> 1 & 0x5555555555555555UL);
  x = (x & 0x3333333333333333UL) << 2 | (x >> 2 & 0x3333333333333333UL);
  return (x & 0x0F0F0F0F0F0F0F0FUL) << 4 | (x >> 4 & 0x0F0F0F0F0F0F0F0FUL);
}
kernel void sunda(global uchar *launch, global uchar *image, global uchar *marks, global uchar *owners, global uchar *values, global uchar *flags, global uchar *records, global uchar *scratch) {
  ulong x0 = 0;
  uint x1 = 0;
  uint x2 = 0;
  uint x3 = 0;
  uint x4 = 0;
  uint x7 = 0;
  uint x8 = 0;
  uint x10 = 0;
  uint x11 = 0;
  uint x12 = 0;
  uint x14 = 0;
  bool x15 = 0;
  ulong x16 = 0;
  ulong x17 = 0;
  ulong x19 = 0;
  uint x20 = 0;
  ulong x21 = 0;
  uint x22 = 0;
  ulong x23 = 0;
  ulong x24 = 0;
  ulong x25 = 0;
  ulong x26 = 0;
  float x27 = 0;
  float x28 = 0;
  ulong x29 = 0;
  ulong x30 = 0;
  ulong x31 = 0;
  ulong x32 = 0;
  float x33 = 0;
  float x34 = 0;
  float x35 = 0;
  float x36 = 0;
  float x37 = 0;
  ulong x38 = 0;
  ulong x39 = 0;
  ulong x40 = 0;
  ulong x41 = 0;
  ulong x43 = 0;
  ulong x45 = 0;
  ulong x46 = 0;
  ulong x48 = 0;
  ulong x49 = 0;
  ulong x50 = 0;
  uint x53 = 0;
  uint x54 = 0;
  bool x55 = 0;
block0:
  x0 = (ulong)launch;
  x1 = (uint)get_global_id(0);
  x2 = *((global uint *)(x0 + 2152));
  x3 = *((global uint *)(x0 + 80));
  x4 = *((global uint *)(x0 + 76));
  x7 = x1 >> 0x0U;
  x8 = 0x1U << 0x0U;
  x10 = x8 - 0x1U;
  x11 = x1 + x3;
  x12 = x1 & x10;
  x14 = x11 * 0x9e3779b1U;
  x15 = x7 < x2;
  if (x15) goto block1; else goto block2;
block2:
  return;
block1:
  x16 = *((global ulong *)(x0 + 64));
  x17 = (ulong)as_int(x1);
  x19 = x17 * 0x7f4a7c1500000000UL;
  x21 = x16 + x19;
  goto block3;
block3:
  x22 = x7;
  goto block4;
block4:
  x23 = *((global ulong *)(x0 + 2160));
  x24 = (ulong)image;
  x25 = x24 + x23;
  x26 = (ulong)as_int(x22);
  x27 = as_float(*((global uint *)(x25 + 16) + x26));
  x28 = x27;
  x29 = *((global ulong *)(x0 + 2168));
  x30 = (ulong)image;
  x31 = x30 + x29;
  x32 = (ulong)as_int(x22);
  x33 = as_float(*((global uint *)(x31 + 16) + x32));
  x34 = x33;
  x35 = as_float(*((global uint *)(x0 + 2176)));
  x36 = x28 * x35;
  x37 = x36 + x34;
  x38 = *((global ulong *)(x0 + 2168));
  x39 = (ulong)image;
  x40 = x39 + x38;
  x41 = (ulong)as_int(x22);
  *((global uint *)(x40 + 16) + x41) = as_uint(x37);
  x43 = x38 + 0x10UL;
  x45 = x41 * 0x4UL;
  x46 = x43 + x45;
  x48 = x46 >> 0x2UL;
  x49 = (ulong)marks;
  x50 = x49 + x48;
  *((global uchar *)(x50 + 0)) = (uchar)0xffffffffU;
  goto block5;
block5:
  x53 = x22 + 0x1U;
  x54 = *((global uint *)(x0 + 2152));
  x55 = as_int(x53) < as_int(x54);
  return;
}
