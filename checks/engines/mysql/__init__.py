"""MySQL and MariaDB, through PyMySQL."""

from checks.engines.catalogue import Catalogue
from checks.engines.engine import Engine
from checks.engines.mysql.settings import MySQLSettings


class MySQL(Engine):
    kind = "mysql"
    other_schemes = ("mariadb", "tidb", "doris", "starrocks")
    label = "MySQL"
    drivers = (("pymysql", "pymysql"),)
    is_tested = True
    settings_model = MySQLSettings
    transfer_class = "checks.engines.mysql.transfer:MySQLTransfer"
    default_parameters = frozenset(
        """join_buffer_size max_heap_table_size optimizer_search_depth optimizer_switch
        read_buffer_size read_rnd_buffer_size sort_buffer_size tmp_table_size""".split()
    )
    fixed_parameters = frozenset(
        """autocommit character_set_client character_set_connection character_set_results
        collation_connection default_regex_flags max_error_count max_execution_time
        max_statement_time sql_mode sql_select_limit transaction_read_only tx_read_only""".split()
    )

    def open(self, settings: MySQLSettings) -> Catalogue:
        from checks.engines.mysql.catalogue import MySQLCatalogue
        from checks.engines.mysql.connection import MySQLConnection
        from checks.engines.mysql.dialect import MySQLDialect

        connection = MySQLConnection(self.source, settings)
        return MySQLCatalogue(connection, MySQLDialect(connection.sqlglot, connection.is_mariadb))
