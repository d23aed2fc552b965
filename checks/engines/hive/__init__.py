"""Apache Hive and Spark SQL, over HiveServer2."""

from checks.engines.catalogue import Catalogue
from checks.engines.engine import Engine
from checks.engines.hive.settings import HiveSettings


class Hive(Engine):
    kind = "hive"
    other_schemes = ("spark",)
    label = "Hive"
    drivers = (("pyhive", "pyhive"), ("puresasl", "pure-sasl"), ("thrift_sasl", "thrift-sasl"))
    is_tested = True
    settings_model = HiveSettings
    transfer_class = "checks.engines.hive.transfer:HiveTransfer"
    default_parameters = frozenset(
        """hive.auto.convert.join hive.exec.parallel hive.exec.reducers.* hive.execution.engine
        hive.groupby.skewindata hive.map.aggr hive.tez.container.size hive.vectorized.execution.*
        mapred.job.queue.name mapreduce.input.fileinputformat.split.* mapreduce.job.queuename
        mapreduce.job.reduces mapreduce.map.memory.mb mapreduce.reduce.memory.mb
        spark.sql.adaptive.* spark.sql.autoBroadcastJoinThreshold spark.sql.files.maxPartitionBytes
        spark.sql.shuffle.partitions spark.sql.thriftserver.scheduler.pool tez.grouping.*
        tez.queue.name""".split()
    )
    fixed_parameters = frozenset(
        """hive.compute.query.using.stats hive.query.timeout.seconds
        hive.support.quoted.identifiers spark.sql.parser.escapedstringliterals
        spark.sql.parser.quotedregexcolumnnames spark.sql.thriftserver.interruptoncancel
        spark.sql.thriftserver.querytimeout""".split()
    )

    def open(self, settings: HiveSettings) -> Catalogue:
        from checks.engines.hive.catalogue import HiveCatalogue
        from checks.engines.hive.connection import HiveConnection
        from checks.engines.hive.dialect import HiveDialect

        connection = HiveConnection(self.source, settings)
        return HiveCatalogue(connection, HiveDialect(connection.product, connection.is_spark))
