apiVersion: v3.1.0
kind: DataContract
id: shop-orders
version: 1.0.0
status: active
servers:
  - {server: shop, type: postgres, host: 127.0.0.1, port: 5432, database: postgres, schema: shop}
schema:
  - name: sales
    physicalName: orders
    tags: [nightly]
    properties:
      - {name: id, physicalType: integer, logicalType: integer, primaryKey: true, quality: [{metric: duplicateValues, mustBeLessThan: 2}]}
      - name: buyer
        physicalName: customer_id
        physicalType: bigint
        logicalType: integer
        logicalTypeOptions: {minimum: 1, maximum: 8}
        relationships: [{to: customers.id}]
      - name: status
        logicalType: string
        logicalTypeOptions: {minLength: 4, maxLength: 4}
        quality:
          - {metric: invalidValues, arguments: {validValues: [paid, sent]}, mustBeLessThan: 30, unit: percent}
          - {metric: nullValues, mustBe: 0, severity: warning}
      - name: amount
        physicalType: numeric(10,2)
        logicalType: number
        logicalTypeOptions: {minimum: -5, exclusiveMaximum: 100}
        quality:
          - {type: sql, query: "SELECT max({property}) FROM {object}", mustBe: 100}
          - {type: sql, query: "SELECT count(*) FROM {schema}.{object} WHERE {property} < 0", mustNotBe: 1}
      - {name: weight, physicalType: double precision, logicalType: number, logicalTypeOptions: {minimum: 0.1}}
      - {name: score, logicalType: integer, logicalTypeOptions: {minimum: 0}}
      - name: email
        physicalType: varchar(50)
        logicalType: string
        required: true
        logicalTypeOptions: {pattern: '@\w+'}
        quality:
          - {metric: missingValues, arguments: {missingValues: [null, "", N/A]}, mustBe: 4}
          - {metric: invalidValues, arguments: {pattern: '^\w+@'}, mustBe: 15, unit: percent}
          - {metric: duplicateValues, mustBe: 1}
      - name: code
        physicalType: varchar
        unique: true
        quality:
          - {type: sql, query: "SELECT count({property}) > 0 FROM {object}", mustBe: true}
          - {metric: invalidValues, arguments: {validValues: ["12", N/A], pattern: ^N}, mustBe: 18}
          - {metric: nullValues, mustBeBetween: [1, 3]}
      - name: region
        physicalType: text
        logicalType: string
        logicalTypeOptions: {pattern: '^[a-z]+$'}
        quality:
          - {metric: invalidValues, arguments: {validValues: [north, south, east]}, mustBeLessOrEqualTo: 10, unit: percent}
          - {metric: nullValues, mustNotBeBetween: [0, 3]}
      - {name: is_gift, logicalType: boolean, quality: [{metric: nullValues, mustBeGreaterThan: 10, unit: percent}]}
      - {name: days_ago, logicalType: string, quality: [{metric: nullValues, mustBeGreaterOrEqualTo: 5, unit: percent}]}
      - {name: placed_at, physicalType: timestamp}
      - {name: placed_on, physicalType: datetime}
      - {name: due_at, logicalType: date}
      - {name: born_on, logicalType: date, logicalTypeOptions: {minimum: "2000-01-13", maximum: "2000-01-28"}}
      - {name: note, logicalType: string, unique: true}
      - {name: phone}
    quality:
      - {metric: rowCount, mustBeGreaterThan: 19}
      - {metric: duplicateValues, arguments: {properties: [id, amount]}, mustBe: 0}
      - {name: untranslatable, type: custom, engine: soda, implementation: row_count > 0}
  - name: customers
    properties:
      - {name: id, primaryKey: true, primaryKeyPosition: 1}
      - {name: region, primaryKey: true, primaryKeyPosition: 2}
slaProperties:
  - {property: freshness, value: 49, unit: h, element: sales.placed_at}
  - {property: freshness, value: 1, unit: d, element: sales.placed_on}
  - {property: retention, value: 19, unit: d, element: sales.placed_at}
  - {property: retention, value: 17, unit: d, element: sales.due_at}
  - {property: retention, value: 1, unit: y, element: sales.born_on}
  - {property: generalAvailability, value: "2026-01-31"}
