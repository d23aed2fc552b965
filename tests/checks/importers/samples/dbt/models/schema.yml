sources:
  - name: shop
    config: {meta: {owner: "@ingest"}}
    tables:
      - name: customers
        columns: [{name: id, data_tests: [unique, not_null]}]
      - name: orders
        config: {loaded_at_field: placed_at, freshness: {error_after: {count: 49, period: hour}}}
      - name: returns
        config: {loaded_at_field: placed_at, freshness: {error_after: {count: 9, period: day}}}
      - name: late
        identifier: orders
        config:
          loaded_at_field: placed_at
          freshness: {warn_after: {count: 1, period: day}, error_after: {count: 47, period: hour}}
      - name: slow
        identifier: orders
        config:
          loaded_at_field: placed_on::timestamp
          freshness: {warn_after: {count: 1, period: day}, error_after: {count: 4, period: day}}
      - name: ahead
        identifier: orders
        config: {loaded_at_field: due_at, freshness: {error_after: {count: 1, period: minute}, filter: days_ago <> 5}}
      - name: filtered
        identifier: orders
        config: {loaded_at_field: placed_at, freshness: {warn_after: {count: 3, period: day}, filter: id > 1}}
      - name: queried
        identifier: orders
        config:
          loaded_at_query: select min(placed_at) from {{ this }}
          freshness: {error_after: {count: 17, period: day}}

groups:
  - {name: finance, owner: {name: accounts}}

exposures:
  - {name: revenue, type: dashboard, owner: {name: accounts}, depends_on: [ref('sales')]}

models:
  - name: people
    columns: [{name: id, data_tests: [unique, {below: {highest: 5}}]}]
  - name: northerners
    columns: [{name: id, data_tests: [unique, not_null]}]
  - name: retired
    columns: [{name: id, data_tests: [not_null]}]
  - name: refunds
    data_tests: &on_both
      - not_null: {column_name: id}
      - not_null: {column_name: '"Sales Rep"'}
      - not_null: {column_name: "coalesce(id, 0)"}
      - unique: {column_name: id}
      - unique: {column_name: code}
      - unique: {column_name: "id || '-' || amount"}
      - unique: {column_name: note}
      - accepted_values: {column_name: status, values: [paid, sent]}
      - accepted_values: {column_name: status, values: [paid, sent, PAID, lost, "paid ", "it''s"]}
      - accepted_values: {column_name: customer_id, values: [1, 2, 3, 4, 8, 9], quote: false}
      - accepted_values: {column_name: customer_id, values: [1, 2, 3, 4, 8]}
      - accepted_values: {column_name: is_gift, values: [true, false]}
      - accepted_values: {column_name: region, values: [north, south, east, null]}
      - accepted_values: {column_name: region, values: ["'north'", "null"], quote: false}
      - relationships: {column_name: customer_id, to: "source('shop', 'customers')", field: id}
      - relationships: {column_name: customer_id, to: ref('people'), field: id}
      - relationships: {column_name: id, to: ref('sales'), field: id}
      - relationships: {column_name: id, to: ref('refunds'), field: id}
      - below: {column_name: amount, highest: 100}
      - below: {column_name: amount, highest: 101}
      - dbt_utils.accepted_range: {column_name: amount, min_value: -5, max_value: 100}
      - dbt_utils.accepted_range: {column_name: amount, min_value: -5, max_value: 101, inclusive: false}
      - dbt_utils.accepted_range: {column_name: amount, min_value: 0}
      - dbt_utils.accepted_range: {column_name: score, min_value: 0}
      - dbt_utils.accepted_range: {column_name: weight, min_value: 0.1, max_value: 9}
      - dbt_utils.accepted_range: {column_name: born_on, max_value: "'2000-01-29'"}
      - dbt_utils.accepted_range: {column_name: placed_at, max_value: now()}
      - dbt_utils.expression_is_true: {expression: amount >= weight}
      - dbt_utils.expression_is_true: {column_name: amount, expression: ">= -5"}
      - dbt_utils.unique_combination_of_columns: {combination_of_columns: [id, amount]}
      - dbt_utils.unique_combination_of_columns: {combination_of_columns: [id, customer_id]}
      - dbt_utils.not_accepted_values: {column_name: status, values: [lost]}
      - dbt_utils.not_accepted_values: {column_name: status, values: [Lost]}
      - dbt_utils.not_empty_string: {column_name: email}
      - dbt_utils.not_empty_string: {column_name: status, trim_whitespace: false}
      - dbt_utils.at_least_one: {column_name: id}
      - dbt_utils.at_least_one: {column_name: note}
      - dbt_utils.not_constant: {column_name: id}
      - dbt_utils.not_constant: {column_name: note}
      - dbt_utils.not_null_proportion: {column_name: id, at_least: 0.9}
      - dbt_utils.not_null_proportion: {column_name: id, at_least: 0.91}
      - dbt_utils.not_null_proportion: {column_name: id, at_least: 0.5, at_most: 0.89}
      - dbt_utils.recency: {field: placed_at, datepart: hour, interval: 47}
      - dbt_utils.recency: {field: placed_at, datepart: hour, interval: 49}
      - dbt_utils.recency: {field: due_at, datepart: minute, interval: 1}
      - dbt_utils.relationships_where: {column_name: customer_id, to: ref('people'), field: id, from_condition: customer_id < 8}
      - dbt_utils.relationships_where: {column_name: customer_id, to: ref('people'), field: id, from_condition: customer_id < 8, to_condition: id > 1}
      - dbt_expectations.expect_column_values_to_not_be_null: {column_name: id}
      - dbt_expectations.expect_column_values_to_not_be_null: {column_name: id, row_condition: amount > 0}
      - dbt_expectations.expect_column_values_to_be_null: {column_name: note}
      - dbt_expectations.expect_column_values_to_be_null: {column_name: id}
      - dbt_expectations.expect_column_values_to_be_unique: {column_name: id}
      - dbt_expectations.expect_column_values_to_be_unique: {column_name: id, row_condition: amount < 10}
      - dbt_expectations.expect_compound_columns_to_be_unique: {column_list: [id, note]}
      - dbt_expectations.expect_compound_columns_to_be_unique: {column_list: [id, note], ignore_row_if: any_value_is_missing}
      - dbt_expectations.expect_compound_columns_to_be_unique: {column_list: [id, customer_id], row_condition: amount is distinct from 10}
      - dbt_expectations.expect_column_values_to_be_in_set: {column_name: region, value_set: [north, south, east, west]}
      - dbt_expectations.expect_column_values_to_be_in_set: {column_name: region, value_set: [north, south, east, west], row_condition: region is not null}
      - dbt_expectations.expect_column_values_to_not_be_in_set: {column_name: region, value_set: [west]}
      - dbt_expectations.expect_column_values_to_not_be_in_set: {column_name: id, value_set: [0, 16], quote_values: false}
      - dbt_expectations.expect_column_values_to_be_between: {column_name: amount, min_value: -5, max_value: 100}
      - dbt_expectations.expect_column_values_to_be_between: {column_name: amount, max_value: 100, strictly: true}
      - dbt_expectations.expect_column_value_lengths_to_be_between: {column_name: status, min_value: 4, max_value: 5}
      - dbt_expectations.expect_column_value_lengths_to_be_between: {column_name: status, max_value: 4}
      - dbt_expectations.expect_column_value_lengths_to_equal: {column_name: status, value: 4}
      - dbt_expectations.expect_column_values_to_match_regex: {column_name: region, regex: '^\w+$'}
      - dbt_expectations.expect_column_values_to_match_regex: {column_name: region, regex: '^[A-Z]+$', flags: i, row_condition: region is not null}
      - dbt_expectations.expect_column_values_to_not_match_regex: {column_name: region, regex: '\d'}
      - dbt_expectations.expect_column_values_to_not_match_regex: {column_name: region, regex: st$}
      - dbt_expectations.expect_column_values_to_match_like_pattern: {column_name: region, like_pattern: "%t%"}
      - dbt_expectations.expect_column_values_to_not_match_like_pattern: {column_name: region, like_pattern: "w%"}
      - dbt_expectations.expect_column_pair_values_A_to_be_greater_than_B: {column_A: due_at, column_B: placed_at}
      - dbt_expectations.expect_column_pair_values_A_to_be_greater_than_B: {column_A: id, column_B: id}
      - dbt_expectations.expect_column_pair_values_A_to_be_greater_than_B: {column_A: id, column_B: id, or_equal: true}
      - dbt_expectations.expect_column_pair_values_to_be_equal: {column_A: id, column_B: customer_id}
      - dbt_expectations.expect_column_min_to_be_between: {column_name: weight, min_value: 0.1, max_value: 0.1}
      - dbt_expectations.expect_column_min_to_be_between: {column_name: amount, min_value: -5, strictly: true}
      - dbt_expectations.expect_column_max_to_be_between: {column_name: amount, max_value: 100}
      - dbt_expectations.expect_column_max_to_be_between: {column_name: amount, max_value: 99.99}
      - dbt_expectations.expect_column_sum_to_be_between: {column_name: amount, min_value: 820.75, max_value: 820.75}
      - dbt_expectations.expect_column_sum_to_be_between: {column_name: amount, min_value: 820.76}
      - dbt_expectations.expect_column_mean_to_be_between: {column_name: days_ago, min_value: 9.57, max_value: 9.58}
      - dbt_expectations.expect_column_mean_to_be_between: {column_name: days_ago, min_value: 9.58}
      - dbt_expectations.expect_column_median_to_be_between: {column_name: amount, min_value: 47.625, max_value: 47.625}
      - dbt_expectations.expect_column_quantile_values_to_be_between: {column_name: amount, quantile: 0.25, min_value: 22.5}
      - dbt_expectations.expect_column_quantile_values_to_be_between: {column_name: amount, quantile: 0.25, min_value: 22.6}
      - dbt_expectations.expect_column_stdev_to_be_between: {column_name: amount, min_value: 30}
      - dbt_expectations.expect_column_stdev_to_be_between: {column_name: amount, max_value: 31}
      - dbt_expectations.expect_column_unique_value_count_to_be_between: {column_name: id, min_value: 15, max_value: 15}
      - dbt_expectations.expect_column_distinct_count_to_equal: {column_name: id, value: 15}
      - dbt_expectations.expect_column_distinct_count_to_be_greater_than: {column_name: id, value: 15}
      - dbt_expectations.expect_column_distinct_count_to_be_less_than: {column_name: id, value: 15}
      - dbt_expectations.expect_table_row_count_to_be_between: {min_value: 20}
      - dbt_expectations.expect_table_row_count_to_be_between: {max_value: 20, strictly: true}
      - dbt_expectations.expect_table_row_count_to_equal: {value: 20}
      - dbt_expectations.expect_column_to_exist: {column_name: ID}
      - dbt_expectations.expect_column_to_exist: {column_name: phone}
  - name: sales
    description: One row for each order.
    config: {tags: [nightly], group: finance}
    data_tests: *on_both
    columns:
      - name: id
        data_tests:
          - not_null: {name: switched_off, config: {enabled: false}}
          - not_null: {name: described, description: Every order has one., config: {tags: [keys], meta: {owner: ann, weir: {task: load_orders}}}}
          - not_null: {name: where_clean, config: {where: amount > 0 or amount = 0}}
          - not_null: {name: only_warns, config: {severity: warn}}
          - not_null: {name: warns_above_2, config: {severity: warn, warn_if: ">2", error_if: ">0"}}
          - not_null: {name: fails_above_1, config: {error_if: ">1"}}
          - not_null: {name: fails_above_2, config: {error_if: "> 2"}}
          - not_null: {name: both_above_2, config: {error_if: ">2", warn_if: ">2"}}
          - not_null: {name: must_have_nulls, config: {error_if: "=0", warn_if: "<>2"}}
          - not_null: {name: within, config: {error_if: between 3 and 5, warn_if: between 1 and 2}}
          - not_null: {name: listed, config: {error_if: "in (1, 3)", warn_if: "in (2)"}}
          - not_null: {name: limited, config: {limit: 1, error_if: ">1"}}
          - unique: {name: two_keys_repeat, config: {error_if: ">2", warn_if: ">1"}}
          - unique: {name: five_rows_repeat, config: {fail_calc: "coalesce(sum(n_records), 0)", error_if: ">=5"}}
          - unique: {name: not_six_rows, config: {fail_calc: "coalesce(sum(n_records), 0)", error_if: ">5", warn_if: ">5"}}
          - unique: {name: unique_where, config: {where: id > 2}}
      - name: status
        data_tests:
          - accepted_values: {name: four_wrong_values, values: [paid, sent], config: {error_if: ">4", warn_if: ">3"}}
      - name: customer_id
        data_tests:
          - relationships: {name: three_orphans, to: ref('people'), field: id, config: {error_if: ">3", warn_if: ">2"}}
          - relationships: {name: orphans_where, to: ref('people'), field: id, config: {where: id < 3}}
      - name: amount
        data_tests:
          - below: {name: with_jinja, highest: "{{ var('highest') }}"}
          - below: {name: below_where, highest: 80, config: {where: id > 2, error_if: ">2"}}
          - accepted_values: {name: values_from_var, values: ["{{ var('highest') }}"]}
