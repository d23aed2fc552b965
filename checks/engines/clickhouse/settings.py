from checks.engines.settings import ServerSettings
from checks.engines.sources import Address

_TLS_PORTS = (8443, 443)

# Weir differs from ClickHouse's defaults in these. Otherwise an outer join would fill in zeros
# and hide orphans, and a ReplacingMergeTree would show rows that it has replaced.
CHANGED = {"join_use_nulls": "1", "final": "1"}
# With the defaults that an account's profile could change, to give part of an answer, an old one
# or an estimate.
RELIED_ON = CHANGED | {
    **{
        f"{limit}_overflow_mode": "throw"
        for limit in "distinct group_by join read result set sort timeout transfer".split()
    },
    **dict.fromkeys(["read_overflow_mode_leaf", "timeout_overflow_mode_leaf"], "throw"),
    **dict.fromkeys(
        """empty_result_for_aggregation_by_empty_set limit offset skip_unavailable_shards
        transform_null_in use_query_cache""".split(),
        "0",
    ),
    "count_distinct_implementation": "uniqExact",
    "join_default_strictness": "ALL",
}


class ClickHouseSettings(ServerSettings):
    default_port = 8123

    # None is on with an authority, and on a port that is known for TLS.
    tls: bool | None = None
    ssl_ca: str = ""

    @property
    def uses_tls(self) -> bool:
        return bool(self.ssl_ca or self.port in _TLS_PORTS) if self.tls is None else self.tls

    @property
    def chosen_port(self) -> int:
        return self.port or (_TLS_PORTS[0] if self.uses_tls else self.default_port)

    @classmethod
    def location(cls, address: Address) -> str:
        return f"{address.host}:{cls.read(address).chosen_port}/{address.database}"
