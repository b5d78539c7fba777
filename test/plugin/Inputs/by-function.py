"""Lists the definitions in the IR on stdin, with fpsentry's attributes.

Each comes as `name: attribute attribute ...;`, for FileCheck.
"""

import re
import sys

text = sys.stdin.read()
groups = dict(re.findall(r"^attributes (#\d+) = (.*)$", text, re.M))
for name, group in re.findall(r"^define .*?@(\S+?)\(.* (#\d+)", text, re.M):
    ours = re.findall(r'"fpsentry-(?!option|fuses)(\S+)', groups[group])
    print(name.strip('"') + ":", " ".join(ours).replace('"', "") + ";")
