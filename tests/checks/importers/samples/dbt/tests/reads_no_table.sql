{{ config(severity='warn', warn_if='>1') }}
select 1 as one
