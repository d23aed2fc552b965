{{ config(materialized='ephemeral') }}
select * from {{ source('shop', 'customers') }}
