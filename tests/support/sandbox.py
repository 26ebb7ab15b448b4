"""Runs a command as an agent's sandbox does: `sandbox.py SYSCALL WRITABLE... -- COMMAND...`.

The system call fails with EPERM (seccomp), and only the given folders can be written to
(Landlock, which binds root too). Both apply to this process and its children alone.
"""

import ctypes
import errno
import os
import struct
import sys

UNSUPPORTED = 77

_ALLOW, _FAIL_WITH = 0x7FFF0000, 0x00050000
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PATH_BENEATH = 1
_ANY_WRITE = 0b111_1111_1111_0010  # all rights but to execute, read a file and list a folder


def refuse(call):
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(_ALLOW))
    number = seccomp.seccomp_syscall_resolve_name(call.encode())
    checked(seccomp.seccomp_rule_add(rules, _FAIL_WITH | errno.EPERM, number, 0))
    checked(seccomp.seccomp_load(rules))  # it also sets no_new_privs, which Landlock needs


def write_only_to(folders):
    syscall = ctypes.CDLL(None).syscall
    rules = checked(syscall(_CREATE_RULESET, struct.pack("=Q", _ANY_WRITE), 8, 0))
    for folder in ("/dev", *folders):
        rule = struct.pack("=Qi", _ANY_WRITE, os.open(folder, os.O_PATH))
        checked(syscall(_ADD_RULE, rules, _PATH_BENEATH, rule, 0))
    checked(syscall(_RESTRICT_SELF, rules, 0))


def checked(result):
    if result < 0:
        raise OSError
    return result


if __name__ == "__main__":
    gap = sys.argv.index("--")
    try:
        refuse(sys.argv[1])
        write_only_to(sys.argv[2:gap])
    except OSError:
        sys.exit(UNSUPPORTED)
    os.execvp(sys.argv[gap + 1], sys.argv[gap + 1 :])
