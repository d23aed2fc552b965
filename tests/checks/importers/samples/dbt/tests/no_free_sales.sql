select s.id from {{ ref('sales') }} s join {{ ref('northerners') }} n on n.id = s.customer_id
where s.amount = 0 -- a gift is no sale
