from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("monitor", "0024_copy_rule_states")]

    operations = [migrations.RemoveField("taskinstance", "stored_states")]
