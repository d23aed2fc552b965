watch:
  - tables: [ops]
    source: warehouse
    notify: [on-call]
tasks:
  - name: load_orders
    description: Copies yesterday's orders from the shop's database.
  - name: load_payments
    description: Fetches the payment provider's daily export.
    expected_by: "07:30"
objects:
  - table: sales.orders
    source: warehouse
    notify: [on-call]
    partition: dt=${yyyy-MM-dd}
    task: load_orders
    after_run: {publish: true}
    rules:
      - name: orders arrived
        template: row_count
        alarm: value = 0 or abs(change_7d) > 20%
      - name: usual volume
        template: row_count
        alarm: dynamic
      - name: order_id unique
        template: duplicates
        columns: [order_id]
      - name: email filled
        description: Receipts cannot be sent without an address.
        template: nulls
        columns: [email]
        null_values: [null, ""]
        alarm: percent > 1%
        strength: weak
      - name: status known
        template: outliers
        column: status
        allowed: [paid, shipped, returned]
      - name: average order
        template: field_metric
        column: amount
        function: avg
        alarm: abs(change_avg_7d) > 15%
        strength: weak
      - name: every region daily
        template: continuity
        column: dt
        group_by: [region]
        partition: null
        to: ${yyyy-MM-dd}
        alarm: percent > 1%
        strength: weak
      - name: country known
        template: reference
        columns: {country: code}
        against: {table: sales.countries}
        release_after_minutes: 30
  - table: sales.payments
    source: warehouse
    notify: [on-call]
    partition: ds=${yyyyMMdd}
    task: load_payments
    after_run: {publish: true}
    rules:
      - name: payments arrived
        template: row_count
      - name: payment_id unique
        template: duplicates
        columns: [payment_id]
        alert_mode: repeat
        repeat_minutes: 30
      - name: amount in range
        template: outliers
        column: amount
        min: 0
        max: 10000
  - table: sales.customers
    source: warehouse
    notify: [on-call]
    schedule: 30 6 * * *
    sample: 20
    after_run: {publish: true}
    rules:
      - name: email well formed
        template: outliers
        column: email
        allowed_regex: ^[^@\s]+@[^@\s]+\.\w+$
        alarm: percent > 0.5%
      - name: schema unchanged
        template: schema
      - name: lake has every customer
        template: dataset_match
        against: {table: lake.customers}
        keys: [customer_id]
        strength: weak
  - table: sales.countries
    source: warehouse
