{% test below(model, column_name, highest) %}
select {{ column_name }} as found from {{ model }} where {{ column_name }} >= {{ highest }}
{% endtest %}
