{{ config(materialized='ephemeral') }}
select * from {{ ref('people') }} where region = 'north'
