"""CDKTF's spellings. Nothing below imports them."""
