FROM python:3.11-slim

COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt '/src[postgresql,mysql,hive,trino,clickhouse]' \
    && useradd --create-home weir

USER weir
WORKDIR /home/weir
EXPOSE 8000
CMD ["weir", "serve", "--host", "0.0.0.0"]
