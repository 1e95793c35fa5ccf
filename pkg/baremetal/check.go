package baremetal

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/crypto/ssh"
)

const maxUserDataBytes = 65536

// CheckSSHKey accepts one public key in authorized_keys form. Its error never quotes the text,
// which may be a private key pasted by mistake.
func CheckSSHKey(key string) error {
	key = strings.TrimSpace(key)
	if strings.Contains(key, "PRIVATE KEY") {
		return errors.New("the SSH key is a private key: give the public one")
	}
	// The parser would pass over lines that it cannot read.
	if strings.ContainsAny(key, "\r\n") {
		return errors.New("the SSH key has several lines: give one key on one line")
	}
	if _, _, _, _, err := ssh.ParseAuthorizedKey([]byte(key)); err != nil {
		return errors.New(`the SSH key does not parse: give a line such as "ssh-ed25519 AAAA… name"`)
	}
	return nil
}

// CheckUserData accepts from 1 to 65,536 bytes. Its error never quotes them.
func CheckUserData(data []byte) error {
	if len(data) == 0 {
		return errors.New("the user data is empty")
	}
	if len(data) > maxUserDataBytes {
		return fmt.Errorf("the user data has %d bytes, over the limit of %d", len(data), maxUserDataBytes)
	}
	return nil
}
