# Any Debian image whose `python3` is 3.11 or later, with its headers and `venv`, will do.
ARG BASE=docker.io/library/python:3.11-slim-bookworm

FROM ${BASE} AS build
# The Kerberos driver has to be compiled.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends gcc libc6-dev libkrb5-dev
COPY . /src
RUN python3 -m venv /opt/weir \
    && /opt/weir/bin/pip install --no-cache-dir --constraint /src/constraints.txt \
        '/src[drivers]' kerberos==1.3.1

FROM ${BASE}
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgssapi-krb5-2 tini \
    && rm -r /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home weir
COPY --from=build /opt/weir /opt/weir
ENV PATH=/opt/weir/bin:$PATH PYTHONUNBUFFERED=1

# Kubernetes can tell only from a number that this is not root.
USER 1000:1000
WORKDIR /home/weir
EXPOSE 8000
# It reaps child processes whose parent was killed.
ENTRYPOINT ["tini", "--"]
CMD ["weir", "serve", "--host", "0.0.0.0"]
