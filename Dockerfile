FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml README.md ./
COPY app app
COPY cost_model cost_model
COPY tilewright tilewright
RUN python -m venv /opt/tilewright && /opt/tilewright/bin/pip install --no-cache-dir .

FROM python:3.11-slim
COPY --from=build /opt/tilewright /opt/tilewright
ENV PATH=/opt/tilewright/bin:$PATH TILEWRIGHT_HOST=0.0.0.0 TILEWRIGHT_PORT=8000
USER 10001:10001
EXPOSE 8000
# http.client, unlike urllib, does not send this through a proxy that the environment names.
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s \
    CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['TILEWRIGHT_PORT'])); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["tilewright"]
CMD ["serve"]
