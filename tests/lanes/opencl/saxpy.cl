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
  ulong x29 = 0;
  float x30 = 0;
  float x31 = 0;
  ulong x32 = 0;
  ulong x33 = 0;
  ulong x34 = 0;
  ulong x35 = 0;
  float x36 = 0;
  float x37 = 0;
  float x38 = 0;
  float x39 = 0;
  float x40 = 0;
  ulong x41 = 0;
  ulong x42 = 0;
  ulong x43 = 0;
  ulong x44 = 0;
  ulong x46 = 0;
  ulong x48 = 0;
  ulong x49 = 0;
  ulong x51 = 0;
  ulong x52 = 0;
  ulong x53 = 0;
  uint x56 = 0;
  uint x57 = 0;
  bool x58 = 0;
block0:
  x0 = (ulong)launch;
  x1 = (uint)get_global_id(0);
  x2 = *((global uint *)(x0 + 2160));
  x3 = *((global uint *)(x0 + 84));
  x4 = *((global uint *)(x0 + 76));
  x5 = *((global uint *)(x0 + 92));
  x6 = x5 + x1;
  x9 = x6 >> 0x0U;
  x10 = 0x1U << 0x0U;
  x12 = x10 - 0x1U;
  x13 = x6 + x3;
  x14 = x6 & x12;
  x16 = x13 * 0x9e3779b1U;
  x18 = x9 < x2;
  if (x18) goto block1; else goto block2;
block2:
  return;
block1:
  x19 = *((global ulong *)(x0 + 64));
  x20 = (ulong)as_int(x6);
  x22 = x20 * 0x7f4a7c1500000000UL;
  x24 = x19 + x22;
  goto block3;
block3:
  x25 = x9;
  goto block4;
block4:
  x26 = *((global ulong *)(x0 + 2168));
  x27 = (ulong)image;
  x28 = x27 + x26;
  x29 = (ulong)as_int(x25);
  x30 = as_float(*((global uint *)(x28 + 16) + x29));
  x31 = x30;
  x32 = *((global ulong *)(x0 + 2176));
  x33 = (ulong)image;
  x34 = x33 + x32;
  x35 = (ulong)as_int(x25);
  x36 = as_float(*((global uint *)(x34 + 16) + x35));
  x37 = x36;
  x38 = as_float(*((global uint *)(x0 + 2184)));
  x39 = x31 * x38;
  x40 = x39 + x37;
  x41 = *((global ulong *)(x0 + 2176));
  x42 = (ulong)image;
  x43 = x42 + x41;
  x44 = (ulong)as_int(x25);
  *((global uint *)(x43 + 16) + x44) = as_uint(x40);
  x46 = x41 + 0x10UL;
  x48 = x44 * 0x4UL;
  x49 = x46 + x48;
  x51 = x49 >> 0x2UL;
  x52 = (ulong)marks;
  x53 = x52 + x51;
  *((global uchar *)(x53 + 0)) = (uchar)0xffffffffU;
  goto block5;
block5:
  x56 = x25 + 0x1U;
  x57 = *((global uint *)(x0 + 2160));
  x58 = as_int(x56) < as_int(x57);
  return;
}
