FROM python:3.12-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/facelearn \
    && /opt/facelearn/bin/pip install --no-cache-dir --constraint constraints.txt ".[mqtt,postgres]" \
    && /opt/facelearn/bin/pip uninstall --yes pip

FROM python:3.12-slim
COPY --from=build /opt/facelearn /opt/facelearn
ENV PATH=/opt/facelearn/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/facelearn \
    FACELEARN_DATA_DIR=/data \
    FACELEARN_HOST=0.0.0.0
RUN useradd --uid 1000 --create-home facelearn \
    && install --directory --owner facelearn --mode 700 /data /var/cache/facelearn
USER 1000
# On another kind of processor than the builder's, the first start compiles them again.
RUN python -c "from facelearn.models import kernels, svm_kernels; kernels.warm_up(); svm_kernels.warm_up()"
VOLUME /data
EXPOSE 8000
COPY docker/health.py /opt/health.py
HEALTHCHECK --interval=15s --timeout=10s --start-period=120s CMD ["python", "/opt/health.py"]
ENTRYPOINT ["facelearn"]
CMD ["serve"]
