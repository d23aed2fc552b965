"""Prints datacontract-cli's verdicts on a contract, in order. Takes it, a URL and a table."""

import json
import os
import sys
from pathlib import Path
from urllib.parse import urlsplit

from datacontract.data_contract import DataContract

_VERDICTS = {"passed": "pass", "warning": "warn", "failed": "fail"}

if __name__ == "__main__":
    at = urlsplit(sys.argv[2])
    os.environ["DATACONTRACT_POSTGRES_USERNAME"] = at.username or ""
    os.environ["DATACONTRACT_POSTGRES_PASSWORD"] = at.password or ""
    text = Path(sys.argv[1]).read_text().replace("port: 5432", f"port: {at.port}")
    verdicts: list[list[str]] = []
    for check in DataContract(data_contract_str=text).test().checks:
        verdict = _VERDICTS.get(check.result and check.result.value, "error")
        if check.type == "field_not_equal":  # The second half of an exclusive bound.
            verdicts[-1][1] = verdict if verdicts[-1][1] == "pass" else verdicts[-1][1]
        else:
            is_custom = check.type == "quality_custom_soda"
            label = "untranslatable" if is_custom else f"{check.name} ({check.reason})"
            verdicts.append([label, verdict])
    print(json.dumps(verdicts))
