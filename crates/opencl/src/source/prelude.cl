uint reverse_bytes_uint(uint x) { return as_uint(as_uchar4(x).s3210); }
ulong reverse_bytes_ulong(ulong x) { return as_ulong(as_uchar8(x).s76543210); }
ulong reverse_in_bytes(ulong x) {
  x = (x & 0x5555555555555555UL) << 1 | (x >> 1 & 0x5555555555555555UL);
  x = (x & 0x3333333333333333UL) << 2 | (x >> 2 & 0x3333333333333333UL);
  return (x & 0x0F0F0F0F0F0F0F0FUL) << 4 | (x >> 4 & 0x0F0F0F0F0F0F0F0FUL);
}
