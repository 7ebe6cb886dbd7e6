FROM python:3.11-slim AS build
RUN python -m venv /opt/likewise
COPY . /source
RUN /opt/likewise/bin/python /source/scripts/install.py --no-dev

FROM python:3.11-slim
COPY --from=build /opt/likewise /opt/likewise
RUN useradd --uid 10001 --create-home likewise && install -d -o likewise -m 700 /data
ENV PATH=/opt/likewise/bin:$PATH \
    LIKEWISE_HOME=/data \
    XDG_CACHE_HOME=/data/cache
USER likewise
WORKDIR /home/likewise
EXPOSE 8000
CMD ["likewise", "serve", "--host", "0.0.0.0"]
