//go:build unix

package pgtest

import (
	"os"
	"os/exec"
	"syscall"
)

// dropRoot hands cmd and its folder to the user nobody if need be, since the server refuses to run as root.
func dropRoot(cmd *exec.Cmd) error {
	const nobody = 65534
	if os.Geteuid() != 0 {
		return nil
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	return os.Chown(cmd.Dir, nobody, nobody)
}
