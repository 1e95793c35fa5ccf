package osstream

import "strings"

// withByteOrderMark keeps a stored config readable that is in UTF-16 with no such mark. Formats 1 to 3 gave it a hash,
// so a pool may have nodes of it. The zero half of its first character shows the byte order.
func withByteOrderMark(config string) string {
	switch strings.IndexByte(config, 0) {
	case 0:
		return "\xFE\xFF" + config
	case 1:
		return "\xFF\xFE" + config
	default:
		return config
	}
}
