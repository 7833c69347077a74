"""Prints the cases on standard input that the manual's Python verifier accepts."""

import base64
import json
import sys

from webhook import verify, verify_batch

for case in json.load(sys.stdin.buffer):
    check = verify_batch if case["Batch"] else verify
    if check(case["Secret"], case["Header"], base64.b64decode(case["Body"])):
        print(case["Name"])
